"""Predictions for a term as one sentence uses it."""
