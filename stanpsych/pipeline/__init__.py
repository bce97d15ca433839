"""Analyses of many jobs: planned, cached by content, and run here or on a cluster."""
