"""The experiments, figures and report of Liu et al. 2017."""
