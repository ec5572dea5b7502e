"""Views that several kinds of response share."""
