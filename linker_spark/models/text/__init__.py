"""Models of paths from text. `methods/text.py` offers them as methods."""
