"""Stores a flow that streams in as Langfuse events.

`batches` stores each batch as it comes, and `traced_runs` finds the flow that it belongs to. Later,
`traced_flows` joins the stored events into chains, which `traced_chains` and `traced_texts` write.
"""
