"""Documents to dependency paths."""
