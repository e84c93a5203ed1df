"""The Python face of a forest: options, the fitted model, inspection and storage."""
