"""Magnetic parameters, flare catalogues, JSOC and the rules that make a sample."""
