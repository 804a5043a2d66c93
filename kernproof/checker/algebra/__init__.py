"""Normal forms, and the side conditions that are shown on them."""
