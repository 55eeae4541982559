"""A synthetic flow, the same every time, for a first look and for the benchmark."""

import json
from random import Random
from typing import NamedTuple

from dashboard.sample import texts
from summarizer.catalogue import AGENTS
from summarizer.chains.messages import (
    Json,
    PackedMessage,
    call_part,
    message,
    result_message,
    text_part,
)
from summarizer.chains.recordings import ChainRecording, FlowRecording, opening_of

WINDOW = 32768  # usual for a model that operators serve themselves
_OVERSIZED_BYTES = 80_000
_LARGEST_USUAL_RESULT = 16_000


class Script(NamedTuple):
    agent: str
    task_id: int | None
    turns: tuple[int, ...]  # of each section
    tools: tuple[str, ...]
    closing_tool: str | None  # the assistant closes with an answer
    oversized_turn: int | None = None


_TESTING = ("scan", "crawl", "browse", "logs", "search", "recall")
SCRIPTS = (
    Script("primary_agent", 1, (5, 6, 4, 7, 5, 6, 4, 5), ("test", "build", "recall"), "done"),
    Script("pentester", 1, (26, 34, 24), _TESTING, "hack_result", oversized_turn=45),
    Script("pentester", 2, (30, 19), _TESTING, "hack_result"),
    Script("coder", 1, (16, 18), ("read", "install", "search"), "code_result"),
    Script("searcher", 1, (6, 5, 8, 6), ("search", "browse"), "search_result"),
    Script("installer", 1, (17,), ("install", "recall"), "maintenance_result"),
    Script("assistant", None, (3, 5, 2, 5, 3, 6, 1, 4, 5, 3, 5, 4), _TESTING, None),
)


def sample_flow() -> FlowRecording:
    chains = [synthetic_chain(script, seed) for seed, script in enumerate(SCRIPTS)]
    return FlowRecording("Sample: review of a lab (synthetic)", chains)


def synthetic_chain(script: Script, seed: int) -> ChainRecording:
    messages = [PackedMessage.of(each) for each in _messages(script, Random(seed))]
    key = script.agent if script.task_id is None else f"sample {seed}"
    return ChainRecording(key, messages, script.agent, script.task_id, opening=opening_of(messages))


def _messages(script: Script, random: Random) -> list[Json]:
    rules = texts.filled(texts.rule, random, "", AGENTS[script.agent].system_prompt_bytes - 100)
    stored = [{"role": "system", "text": f"You are the {script.agent} of a lab review.\n{rules}"}]
    done = 0
    for turns in script.turns:
        host = random.choice(list(texts.HOSTS))
        background = texts.filled(texts.remark, random, host, random.randint(200, 1400))
        stored.append({"role": "human", "text": f"Review {host}. So far:\n{background}"})
        for turn in range(done, done + turns - 1):
            is_oversized = turn == script.oversized_turn
            stored += _tool_turn(random, host, "whole log" if is_oversized else None, script.tools)
        done += turns
        report = texts.filled(texts.remark, random, host, random.randint(700, 3600))
        if script.closing_tool:
            stored += _exchange(random, "", script.closing_tool, {"result": report}, "recorded")
        else:
            stored.append({"role": "ai", "text": report})
    return stored


def _tool_turn(random: Random, host: str, kind: str | None, usual: tuple[str, ...]) -> list[Json]:
    tool, request, line, size = texts.TOOLS[kind or random.choice(usual)]
    size = min(_LARGEST_USUAL_RESULT, int(size * random.lognormvariate(0, 0.75)) + 40)
    result = texts.filled(line, random, host, _OVERSIZED_BYTES if kind else size)
    thought = texts.remark(random, host) if random.random() < 0.6 else ""
    return _exchange(random, thought, tool, {"input": request.format(host=host)}, result)


def _exchange(random: Random, thought: str, tool: str, arguments: Json, result: str) -> list[Json]:
    call_id = f"call_{random.getrandbits(96):024x}"
    said = [text_part(thought)] if thought else []
    call = call_part(call_id, tool, json.dumps(arguments))
    return [message("ai", [*said, call]), result_message(call_id, tool, result)]
