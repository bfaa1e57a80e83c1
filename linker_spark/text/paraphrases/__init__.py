"""Chirps: predicate paraphrases from headlines of one day that agree on their arguments."""
