"""Spark set-up, the choice of how a stage runs, and progress."""
