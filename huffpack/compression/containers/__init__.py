"""File formats that hold tensors, and where in them those lie."""
