"""A model and a design become Stan source."""
