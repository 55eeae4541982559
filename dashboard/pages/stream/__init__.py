"""Live: the flows that are watched, streaming, and alerts."""
