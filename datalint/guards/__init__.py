"""Test-time defences, one a file."""
