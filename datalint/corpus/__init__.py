"""Files and frames in, located rows out, and back."""
