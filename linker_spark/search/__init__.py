"""From pairs to the paths that join them."""
