"""The views that only curves have."""

from engine.report.scene import View
from engine.report.views.curves import groups, starts, suggestions
from engine.report.views.curves.summary import derived_blocks, summary_blocks

__all__ = ["VIEWS", "derived_blocks", "summary_blocks"]

VIEWS: tuple[View, ...] = (*starts.VIEWS, *suggestions.VIEWS, *groups.VIEWS)
