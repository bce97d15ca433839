"""Tables become figures and HTML."""
