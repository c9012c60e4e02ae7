"""One kind of attack per module."""
