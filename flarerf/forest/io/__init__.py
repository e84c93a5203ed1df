"""Opening and checking forests: model files, and the files that R saves."""
