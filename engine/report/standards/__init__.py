"""Standard curves: the rows with a response and no x, and how well the assay reads them."""
