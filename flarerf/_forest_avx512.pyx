# The same core, which setup.py compiles for another vector path.
include "_forest.pyx"
