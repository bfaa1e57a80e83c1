"""Scores, curves and the HTML report."""
