"""Scores, curves, the HTML report and the papers' experiments."""

GITHUB = "https://raw.githubusercontent.com"  # where the papers' datasets are downloaded from
