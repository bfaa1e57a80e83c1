"""`expand`: every pair that a whitelist infers."""

FORMATS = ("parquet", "tsv", "synonyms")
