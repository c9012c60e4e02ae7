"""Scores and tests on arrays, with no I/O."""
