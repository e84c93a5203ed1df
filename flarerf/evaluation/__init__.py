"""Folds, feature selection, tuning, skill scores and the job runner."""
