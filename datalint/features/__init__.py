"""Tokens, phrases, tree paths and embeddings."""
