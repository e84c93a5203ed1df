"""The stages of the compiled core, one to a file."""
