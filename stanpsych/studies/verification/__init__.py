"""Check a model file against itself."""
