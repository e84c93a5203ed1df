"""What randomForest offers beside the fit: combining, imputation, inspection and plots."""
