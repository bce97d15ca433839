"""Belief elicitation: slider histograms, number estimates and binary comparisons about binned quantities."""
