"""Build, store and index graphs."""
