"""The front ends of frameworks that give a call as a graph of primitive operations."""
