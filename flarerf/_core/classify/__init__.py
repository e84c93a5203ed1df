"""The stages that grow a classification tree."""
