"""Adapters: how a library's kernel is called, its dimension, and what its parameters range over."""
