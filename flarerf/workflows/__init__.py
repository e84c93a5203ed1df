"""Forests on users' own table files: the work behind `flarerf fit`, `predict` and `evaluate`."""
