"""Sweeps of attacks against defences."""
