"""Work that takes simulated data or many fits."""
