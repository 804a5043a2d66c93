"""Explicit feature maps: the search for one, the map itself, and its values on points."""
