"""The check of a counterexample, in exact and ball arithmetic."""
