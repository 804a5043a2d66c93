"""Python functions and library objects as claims."""
