"""Summaries, predictive checks and comparison: fits become tables."""
