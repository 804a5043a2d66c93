"""Reads a feature map off a proof: in words, and as finitely many sampled features."""
