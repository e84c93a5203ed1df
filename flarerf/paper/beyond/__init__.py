"""What the paper did not run: folds grouped by region, and the future work of its section 5."""
