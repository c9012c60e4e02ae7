"""Loads every model and parser."""
