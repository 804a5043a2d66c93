"""Gram matrices: where they come from, their test, their Mercer features and their repair."""
