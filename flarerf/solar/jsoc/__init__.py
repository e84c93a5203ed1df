"""Magnetic parameters from JSOC."""
