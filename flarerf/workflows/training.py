"""The old name of `read_dataset`, until `flarerf profile` has moved to it."""

from flarerf.workflows.dataset import read_dataset as read_training

__all__ = ["read_training"]
