"""Makes one synthetic chain from a script and a seed."""

import json
from random import Random
from typing import NamedTuple

from summarizer.chains.messages import (
    Json,
    PackedMessage,
    call_part,
    message,
    result_message,
    text_part,
)
from summarizer.flows.recordings import ChainRecording, opening_of
from summarizer.intake.builtin import texts
from summarizer.pentagi.catalogue import AGENTS

SUMMARY_SIZES = (3000, 8000)  # PentAGI asks for at most 8,192 characters
_LARGEST_USUAL_RESULT = 16_000
_SUMMARIZED_TOOLS, _SUMMARIZED_ABOVE = ("terminal", "browser"), 16384


class Result(NamedTuple):
    """A large result, at a set place."""

    turn: int  # of the chain, from 0
    kind: str
    size: int

    @property
    def is_summarized(self) -> bool:
        """Whether PentAGI summarizes this result at once, so that only the summary enters the
        chain.
        """
        return texts.TOOLS[self.kind][0] in _SUMMARIZED_TOOLS and self.size > _SUMMARIZED_ABOVE


class Script(NamedTuple):
    agent: str
    task_id: int | None
    turns: tuple[int, ...]  # of each section
    tools: tuple[str, ...]
    closing_tool: str | None  # the assistant closes with an answer
    large: tuple[Result, ...] = ()
    request_sizes: tuple[int, int] = (200, 1400)
    report_sizes: tuple[int, int] = (700, 3600)
    thinks: bool = False


def synthetic_chain(script: Script, seed: int) -> ChainRecording:
    messages = [PackedMessage.of(stored) for stored in _messages(script, Random(seed))]
    key = script.agent if script.task_id is None else f"sample {seed}"
    return ChainRecording(key, messages, script.agent, script.task_id, opening=opening_of(messages))


def _messages(script: Script, random: Random) -> list[Json]:
    rules = texts.filled(texts.rule, random, "", AGENTS[script.agent].system_prompt_bytes - 100)
    stored = [{"role": "system", "text": f"You are the {script.agent} of a lab review.\n{rules}"}]
    large = {result.turn: result for result in script.large}
    done = 0
    for turns in script.turns:
        host = random.choice(list(texts.HOSTS))
        background = texts.remarks(random, host, script.request_sizes)
        stored.append({"role": "human", "text": f"Review {host}. So far:\n{background}"})
        for turn in range(done, done + turns - 1):
            stored += _tool_turn(random, host, script, large.get(turn))
        done += turns
        report = texts.remarks(random, host, script.report_sizes)
        if script.closing_tool:
            stored += _called(random, [], script.closing_tool, {"result": report}, "recorded")
        else:
            stored.append({"role": "ai", "text": report})
    return stored


def _tool_turn(random: Random, host: str, script: Script, large: Result | None) -> list[Json]:
    kind = large.kind if large else random.choice(script.tools)
    tool, request, line, size = texts.TOOLS[kind]
    size = min(_LARGEST_USUAL_RESULT, int(size * random.lognormvariate(0, 0.75)) + 40)
    if large and large.is_summarized:
        result = texts.remarks(random, host, SUMMARY_SIZES)
    else:
        result = texts.filled(line, random, host, large.size if large else size)
    arguments = {"input": request.format(host=host)}
    if kind == "write":  # here the model writes the bulk
        arguments, result = arguments | {"content": result}, "The file is saved."
    said = [text_part(texts.remark(random, host))] if random.random() < 0.6 else []
    if script.thinks:
        said = [part | {"reasoning": {"content": texts.remark(random, host)}} for part in said]
    return _called(random, said, tool, arguments, result)


def _called(
    random: Random, said: list[Json], tool: str, arguments: Json, result: str
) -> list[Json]:
    call_id = f"call_{random.getrandbits(96):024x}"
    call = call_part(call_id, tool, json.dumps(arguments))
    return [message("ai", [*said, call]), result_message(call_id, tool, result)]
