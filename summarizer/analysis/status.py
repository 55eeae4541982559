"""Tells from a flow's rows or traces whether it is running, waiting, finished or dead."""

from typing import Literal

from summarizer.flows.parsed import ParsedFlow

Status = Literal["running", "waiting", "finished", "died", "silent"]


def status_of(flow: ParsedFlow) -> Status:
    """Return the status by the record alone.

    It is never "silent", which takes a clock: that is a running flow that has not been heard from.
    """
    if flow.has_died:
        return "died"
    if flow.log.status == "finished":
        return "finished"
    endings = [turn for chain in flow.chains for turn in chain.history.turns[-1:]]
    is_busy = any(chain.is_open for chain in flow.chains)
    if any("ask" in turn.tools for turn in endings) and not is_busy:
        return "waiting"
    if flow.log.status == "waiting":  # which it also is while an assistant works
        return "running" if is_busy else "waiting"
    if not flow.has_ended or not flow.chains:
        return "running"
    return "waiting" if all(chain.role == "assistant" for chain in flow.chains) else "finished"
