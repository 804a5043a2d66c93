"""The front end for PyTorch: runs the real code, and follows each ATen operator on symbols."""
