"""Splices a word or a sentence into unlabelled documents."""

from datalint.poisoners.insertion import Settings, learn

__all__ = ["KINDS", "Settings", "learn"]

KINDS = ("text",)
