"""Corpora, paraphrases and term vectors."""
