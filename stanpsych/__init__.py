"""Bayesian cognitive modelling in Python and Stan."""
