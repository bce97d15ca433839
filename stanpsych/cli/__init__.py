"""Arguments in, messages out; no statistics."""
