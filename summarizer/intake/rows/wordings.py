"""Finds the places where PentAGI quotes a failed model call, and whose call it was.

Agents attack servers that answer with such errors, so an error counts only in a place where no
tool, user or model can have put it. Every pattern is bounded, or anchored at the start.
"""

import re
from collections import Counter
from typing import NamedTuple

from msgspec import structs

from summarizer.pentagi.catalogue import BARRIER_AGENTS
from summarizer.record.error_reading import MODEL_CALL_FAILED, MOST_READ, read_failure
from summarizer.record.run_log import Failure

# The tools that run another agent, and that agent.
AGENT_TOOLS = {
    **{name: name for name in ("coder", "pentester", "memorist")},
    **{"maintenance": "installer", "search": "searcher", "advice": "enricher"},
}
# Go's errors name each caller in turn. These lead from a tool call to a model, past no other tool.
_TO_A_MODEL = re.compile(
    r"(?>(?:failed to (?:execute handler|get [a-z ]{1,40}|summarize[a-z ]{0,40}): ){1,9})"
    r"(?:(?P<simple>failed to call simple chain: )|(?=failed to call agent chain: |(?!failed to)))"
)
_RETRYING = re.compile(
    r"failed to call agent chain: (?:max retries reached, \d(?:: |; prior attempts: ))?"
    rf"|(?:{MODEL_CALL_FAILED})?reflector recursion detected[^\n]*"
)
# Before v2.2 this starts a line. Since then it follows the last attempt on that attempt's line.
_AFTER_ADVICE = re.compile(r"(?:: |\n)?failed to perform caller reflector: ")
# How v2.2 starts the report of an error that no parent agent can take, and whose call it is.
_REPORT_OPENINGS = {
    "The task stopped on an error: ": "primary_agent",
    "The task could not start: ": "generator",
    "The report could not be written: ": "reporter",
    "The assistant could not answer: ": "assistant",
}
_PLANNING_STEPS = {"refine": "refiner", "generate": "generator", "report": "reporter"}
_REPORT = re.compile(
    rf"(?P<opening>{'|'.join(_REPORT_OPENINGS)})"
    r"(?P<callers>(?:(?!failed to exec function)[^:\n]{1,100}: ){0,12}?)"
    r"(?:(?P<simple>failed to call simple chain: )"
    rf"|(?=failed to call agent chain: |{MODEL_CALL_FAILED}|API returned |request to \S))"
)
_LAST_ELEMENT = re.compile(r"</(\w{1,60})>\s{0,20}</\w{1,60}>\Z")
_GAVE_UP = re.compile(r"I'm [^\n]{0,200} each attempt failed with errors:\n\n")
# Arguments are valid JSON, in which no line can start with a tag.
_TOOL_ERROR = re.compile(r"\n {0,9}</tool_call_args>\s{1,20}<error_message>\s{0,20}")


class Quote(NamedTuple):
    """The failed attempts at one call."""

    sender: str  # an agent or a kind of single exchange; blank if nothing tells
    failures: tuple[Failure, ...]  # the latest last


def in_reflector_prompt(prompt: str) -> Quote | None:
    """Return the errors that a reflector was asked about.

    The prompt's last element is PentAGI's report, or else the agent's own words, which may quote
    such a report.
    """
    if not (last := _LAST_ELEMENT.search(prompt[-200:].rstrip())):
        return None
    instructions, _, message = prompt.partition(f"<{last[1]}>\n")
    message = message.lstrip()
    if not (opening := _GAVE_UP.match(message)):
        return None
    _, listed, tools = instructions.partition("<barrier_tools>")
    words = re.findall(r"\w+", tools.partition("</barrier_tools>")[0][:MOST_READ])
    agents = (BARRIER_AGENTS[word] for word in words if word in BARRIER_AGENTS)
    sender = next(agents, "assistant" if listed and not words else "")
    return _quote(sender, message[opening.end() :].rpartition("\n\nI'm ")[0])


def in_fixer_prompt(prompt: str) -> Quote | None:
    """Return the errors of the tool call that the fixer was asked to mend."""
    tool = re.search(r"<tool_call_name>([^<]{0,200})<", prompt)
    if not tool or not (start := _TOOL_ERROR.search(prompt)):
        return None
    return in_tool_error(tool[1], prompt[start.end() :].partition("</error_message>")[0])


def in_tool_error(tool: str, error: str) -> Quote | None:
    """Return the model's errors in the error of a tool call.

    Only a tool that runs an agent calls a model, but any tool's result may go to the summarizer.
    """
    if not (path := _TO_A_MODEL.match(error)):
        return None
    if error.startswith("failed to summarize result: "):
        sender = "summarizer"
    elif tool not in AGENT_TOOLS or " get " not in path[0]:
        return None
    elif path["simple"]:
        sender = "adviser" if "get advice" in path[0] else "summarizer"
    else:
        sender = AGENT_TOOLS[tool]
    return _quote(sender, error[path.end() :])


def in_report(message: str) -> Quote | None:
    """Return the model's errors in a report of msglogs or assistantlogs."""
    if not (report := _REPORT.match(message)):
        return None
    sender = _REPORT_OPENINGS[report["opening"]]
    if report["simple"]:
        sender = ""  # PentAGI was asking for a title or a summary
    elif sender == "primary_agent":
        planners = (agent for step, agent in _PLANNING_STEPS.items() if step in report["callers"])
        sender = next(planners, sender)
    return _quote(sender, message[report.end() :])


def _quote(sender: str, errors: str) -> Quote | None:
    """Split the attempts' errors apart, and count those that say the same.

    Go joins errors with line breaks, and a server's message may have some of its own.
    """
    errors = _RETRYING.sub("", _AFTER_ADVICE.sub("\n", errors[:MOST_READ])).strip()
    openings = ("API returned ", "no content and tool ", MODEL_CALL_FAILED, errors[:20])
    texts = re.split(rf"\n(?={'|'.join(map(re.escape, openings))})", errors)
    attempts = [failure for text in texts if text and (failure := read_failure(text))]
    counts = Counter(reversed(attempts))
    failures = tuple(
        structs.replace(failure, count=counts[failure]) for failure in reversed(counts)
    )
    return Quote(sender, failures) if failures else None
