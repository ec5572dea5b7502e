"""The figure editor: an inspector of one figure's style."""
