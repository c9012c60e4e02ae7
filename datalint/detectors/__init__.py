"""One detector per module: a corpus in, findings out."""
