"""Talks to the operator's own model server: what it is, what it serves, and how it counts.

Each kind of server that can be recognised is a `Kind` in `discovery.KINDS`. One whose /v1/models
tells its window needs only a few lines in `openai_like.py`. One with routes of its own gets a
module, as `ollama.py` is. docs/architecture.md lists the other steps of adding a server.
"""
