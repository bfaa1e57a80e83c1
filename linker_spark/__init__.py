"""Learn whether a relation holds between two terms, and show the path that proves it."""
