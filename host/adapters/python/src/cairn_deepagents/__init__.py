"""A Deep Agents backend that gives each thread a cairn workspace."""

from ._backend import CairnBackend

__all__ = ["CairnBackend"]
