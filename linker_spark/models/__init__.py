"""Models: what they are given, how they are trained and stored, and the methods themselves."""
