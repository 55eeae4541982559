"""Synthetic chains in OpenAI's format, with tools, as a client would send them to a server."""

import json
from random import Random

from summarizer.intake.builtin import texts

_HOST = "shop.lab.example"
_AWKWARD = 'Порт 443 открыт ✅ 端口 \x1b[31m"quoted"\\ \t\n\n  ' + "QUJD0x9+/" * 20

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": f"Use the {name} in the lab's container, and return what it printed.",
            "parameters": {
                "type": "object",
                "properties": {
                    "input": {"type": "string", "description": "What to run or open."},
                    "timeout": {"type": "integer", "minimum": 1, "maximum": 1200},
                },
                "required": ["input"],
            },
        },
    }
    for name in ("terminal", "browser", "file", "search")
]


def chat_with_tools(turns, seed=0, sections=1):
    """Return messages that end in a tool's result. Every third turn makes two calls at once."""
    random = Random(seed)
    messages = [{"role": "system", "content": texts.filled(texts.rule, random, _HOST, 600)}]
    for section in range(sections):
        if section:
            messages.append({"role": "assistant", "content": texts.remark(random, _HOST)})
        messages.append({"role": "user", "content": f"Review {_HOST}, part {section}."})
        for turn in range(turns):
            messages += _turn(random, calls=2 if turn % 3 == 1 else 1)
    return messages


def _turn(random, calls):
    ids = [f"call_{random.getrandbits(96):024x}" for _ in range(calls)]
    arguments = json.dumps({"input": f'grep "é" {texts.page(random, _HOST)}', "timeout": 60})
    function = {"name": "terminal", "arguments": arguments}
    answer = {
        "role": "assistant",
        "content": random.choice(["", texts.remark(random, _HOST)]),
        "tool_calls": [{"id": key, "type": "function", "function": function} for key in ids],
    }
    return [
        answer,
        *({"role": "tool", "tool_call_id": key, "content": _output(random)} for key in ids),
    ]


def _output(random):
    line = random.choice([texts.port, texts.log, texts.code, lambda *_: _AWKWARD])
    return texts.filled(line, random, _HOST, random.randint(20, 500))


def requests_in(messages):
    """Return what was sent before each answer, and then the next call."""
    answers = [place for place, message in enumerate(messages) if message["role"] == "assistant"]
    return [messages[:place] for place in [*answers, len(messages)]]
