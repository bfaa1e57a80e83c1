"""The papers' tables, set beside our figures."""

GITHUB = "https://raw.githubusercontent.com"  # where the papers' datasets are downloaded from
