"""Figures as pictures.

Only `plot`, `navigation` and `pointing` touch widgets. The rest paints through a QPainter on any thread, so
that the screen, the exported files and the report all show one drawing.
"""
