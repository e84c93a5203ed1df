"""The format of model files: any dataclass as JSON and arrays."""
