"""Short ways to write msgchains rows."""

from summarizer.chains.messages import SUMMARY_TOOL
from summarizer.condensing import prompt
from tests.harness.data import say, turn


def summary_turn(text):
    return turn(text, SUMMARY_TOOL)


def pentagi_prompt(messages, humans=("h",)):
    """Our own prompts have PentAGI's layout, so they only need its opening words."""
    whole = prompt.lay_out("SUMMARIZATION TASK:", [say("human", h) for h in humans], messages)
    return prompt.cut(whole)


def chain_row(row_id, chain, kind="pentester", task_id=1, **more):
    return {"id": row_id, "type": kind, "flow_id": 1, "task_id": task_id, "chain": chain} | more


def summarizer_row(row_id, summary, messages, humans=("h",), **more):
    chain = [say("system", "s"), say("human", pentagi_prompt(messages, humans)), say("ai", summary)]
    return chain_row(row_id, chain, "summarizer", **more)
