"""Failed model calls: how servers word them, and where PentAGI quotes them.

Agents attack servers that answer such things, so an error counts only in a place where no tool,
user or model can have put it. Every pattern is bounded, or anchored at the start.
"""

import re
from collections import Counter
from typing import NamedTuple

from msgspec import structs

from summarizer import units
from summarizer.chains.run_log import Failure
from summarizer.pentagi.catalogue import BARRIER_AGENTS

MOST_READ = 20_000  # characters of one quotation, which has up to six errors
_MOST_KEPT = 500


def _wordings(*patterns: str) -> list[re.Pattern[str]]:
    """# stands for the number that is wanted."""
    number = r"\b([0-9]{1,3}(?:,[0-9]{3}){1,2}|[0-9]{1,9})\b"
    return [re.compile(each.replace("#", number), re.IGNORECASE) for each in patterns]


_WINDOW = _wordings(
    r"maximum context length (?:is |of |\()#",  # vLLM, SGLang, OpenAI, DeepSeek, OpenRouter
    r"context length is only #",  # vLLM
    r"maximum model length of #",
    r"greater than max_model_len=(?:max_total_tokens=)?#",
    r"(?:maximum allowed|model's context) length \(#",  # SGLang
    r"available context size \(#",  # llama.cpp
    r"exceed context limit: \d{1,9} \+ \d{1,9} > #",  # Anthropic
    r"prompt is too long: \d{1,9} tokens > #",
    r"exceed the configured limit of #",  # OpenAI
    r"maximum number of tokens allowed \(?#",  # Gemini
    r"Max Input Tokens=#",  # LiteLLM
)
_REFUSED = _wordings(
    "exceeds the (?:available context size|context window|maximum number of tokens allowed)",
    "context_length_exceeded|ContextWindowExceededError|(?:prompt|input) is too long",
)
_MAX_TOKENS = _wordings(
    r"requested # output tokens",
    r"# (?:tokens for|in) the (?:completion|output)",
    r"' is too large: #",
    r"tokens=# ?cannot be greater",
    r"exceed context limit: \d{1,9} \+ #",
)
# vLLM stops counting at the limit, so its “at least” is not among these.
_TOKENS = _wordings(
    r"(?:prompt contains|request has|fills it with|you passed) # input tokens",
    r"\(# in the messages,\s\d{1,9} in the completion",
    r"# tokens from the input messages",
    r"messages resulted in #",
    r"(?:request|input|input length|input token count) \(#",
    r"prompt \(length #",
    r"(?:exceed context limit|prompt is too long): #",
    r"Got=#",
)
_SERVERS = {
    "vllm-0.32": _wordings("even without any output tokens|leaving no room for output tokens"),
    "vllm": _wordings(r"requested # output tokens|'max_completion_tokens' is too large"),
    "sglang": _wordings(r"from the input messages|tokens\) (?:exceeds the maximum|is longer than)"),
    "llama.cpp": _wordings("exceeds the available context size"),
}
_RATE = _wordings(r"tokens[ _]per[ _]min|\bI?TPM\b|input_token_count|Limit type: tokens")
_NOT_OF_A_MINUTE = _wordings(r"output tokens per min|tokens per day|PerDay")
_LIMIT = _wordings(r"\blimit:? #", r"\bof # (?:input )?tokens per min")
_REQUESTED = _wordings(r"\bRequested #")
_NO_ANSWER = "no content and tool calls in response: stop reason '"
_CUT = _wordings("^(?:length|max_?tokens|FinishReasonMaxTokens|model_context_window_exceeded)")

_AGENT_TOOLS = {
    **{name: name for name in ("coder", "pentester", "memorist")},
    **{"maintenance": "installer", "search": "searcher", "advice": "enricher"},
}
# Go's errors name each caller in turn. These lead from a tool call to a model, past no other tool.
_TO_A_MODEL = re.compile(
    r"(?>(?:failed to (?:execute handler|get [a-z ]{1,40}|summarize[a-z ]{0,40}): ){1,9})"
    r"(?:(?P<simple>failed to call simple chain: )|(?=failed to call agent chain: |(?!failed to)))"
)
_RETRYING = re.compile(
    r"failed to call agent chain: (?:max retries reached, \d: )?"
    r"|failed to perform caller reflector: |reflector recursion detected[^\n]*"
)
_LAST_ELEMENT = re.compile(r"</(\w{1,60})>\s{0,20}</\w{1,60}>\Z")
_GAVE_UP = re.compile(r"I'm [^\n]{0,200} each attempt failed with errors:\n\n")
# Arguments are valid JSON, in which no line can start with a tag.
_TOOL_ERROR = re.compile(r"\n {0,9}</tool_call_args>\s{1,20}<error_message>\s{0,20}")


class Quote(NamedTuple):
    """The failed attempts at one call."""

    sender: str  # an agent or a kind of single exchange; blank if nothing tells
    failures: tuple[Failure, ...]  # the latest last


def read_failure(message: str) -> Failure | None:
    """None for a call that the operator stopped."""
    text = message[:MOST_READ].strip()
    if text.endswith("context canceled"):
        return None
    if text.startswith(_NO_ANSWER) and is_cut(text.removeprefix(_NO_ANSWER)):
        return Failure("cut")
    if (window := _number(_WINDOW, text)) or _says(_REFUSED, text):
        server = next((key for key, signs in _SERVERS.items() if _says(signs, text)), "")
        max_tokens, tokens = _number(_MAX_TOKENS, text), _number(_TOKENS, text)
        return Failure("refused", window, max_tokens, tokens, server)
    if _says(_RATE, text) and not _says(_NOT_OF_A_MINUTE, text):
        return Failure("rate", tokens=_number(_REQUESTED, text), limit=_number(_LIMIT, text))
    return Failure("other", text=units.encodable(text[:_MOST_KEPT]))


def is_cut(stop_reason: str) -> bool:
    return _says(_CUT, stop_reason)


def in_reflector_prompt(prompt: str) -> Quote | None:
    """Its last element is PentAGI's report, or else the agent's own words, which may quote one."""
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
    tool = re.search(r"<tool_call_name>([^<]{0,200})<", prompt)
    if not tool or not (start := _TOOL_ERROR.search(prompt)):
        return None
    return in_tool_error(tool[1], prompt[start.end() :].partition("</error_message>")[0])


def in_tool_error(tool: str, error: str) -> Quote | None:
    """Only a tool that runs an agent calls a model, but any tool's result may be summarized."""
    if not (path := _TO_A_MODEL.match(error)):
        return None
    if error.startswith("failed to summarize result: "):
        sender = "summarizer"
    elif tool not in _AGENT_TOOLS or " get " not in path[0]:
        return None
    elif path["simple"]:
        sender = "adviser" if "get advice" in path[0] else "summarizer"
    else:
        sender = _AGENT_TOOLS[tool]
    return _quote(sender, error[path.end() :])


def _quote(sender: str, errors: str) -> Quote | None:
    """Go joins errors with line breaks, and a server's message may have some of its own."""
    errors = _RETRYING.sub("", errors[:MOST_READ]).strip()
    starts = rf"\n(?=API returned |no content and tool |{re.escape(errors[:20])})"
    attempts = [each for text in re.split(starts, errors) if text and (each := read_failure(text))]
    counts = Counter(reversed(attempts))
    failures = tuple(structs.replace(each, count=counts[each]) for each in reversed(counts))
    return Quote(sender, failures) if failures else None


def _says(wordings: list[re.Pattern[str]], text: str) -> bool:
    return any(each.search(text) for each in wordings)


def _number(wordings: list[re.Pattern[str]], text: str) -> int | None:
    found = next(filter(None, (each.search(text) for each in wordings)), None)
    return (int(found[1].replace(",", "")) or None) if found else None
