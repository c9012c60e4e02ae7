"""Runs a task on every shard: here or on a cluster, and only once if there is a work dir."""

from datalint.work.runner import Failure, Runner

__all__ = ["Failure", "Runner"]
