"""Runs rules over a corpus."""
