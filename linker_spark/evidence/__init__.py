"""Which resources a model reads, and their paths."""
