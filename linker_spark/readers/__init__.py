"""One reader for each dump format, and what they share: files, pieces, lines and the sink."""
