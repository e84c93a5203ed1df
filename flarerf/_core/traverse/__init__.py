"""The ways of sending rows down a tree."""
