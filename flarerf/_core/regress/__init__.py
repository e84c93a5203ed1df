"""The stages that grow a regression tree."""
