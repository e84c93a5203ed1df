"""NOAA's flare catalogues: finding, reading and joining them."""
