"""Model files, and the files that R saves."""
