"""Runs a kernel's code on points that Hypothesis draws."""
