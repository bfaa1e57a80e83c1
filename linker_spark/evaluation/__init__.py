"""Scores, curves, the HTML report and the papers' experiments."""
