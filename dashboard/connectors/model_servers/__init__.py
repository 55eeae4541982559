"""Talks to the operator's own model server: what it is, what it serves, and how it counts.

To add a kind of server, write a module like `ollama.py`, and list its `Kind` in
`discovery.KINDS`. If it treats a long request in a way of its own, it also needs a row in
`summarizer.deployment.servers`, which is what a verdict goes by.
"""
