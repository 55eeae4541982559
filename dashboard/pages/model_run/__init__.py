"""The page that replays a chain with summaries by a real model."""
