"""Runs R's randomForest and flarerf side by side. See docs/parity.md."""
