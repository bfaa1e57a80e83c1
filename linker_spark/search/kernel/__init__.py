"""The search itself, over adjacency lists. Both strategies run it."""
