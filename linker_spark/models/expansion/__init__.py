"""`expand`: every pair that a whitelist infers."""
