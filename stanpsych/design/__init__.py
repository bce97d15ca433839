"""Formulas and pooling become design matrices and Stan data."""
