"""Has the operator's server count messages, with all that its chat template adds to them.

A server counts only whole requests, and a replay needs each message alone. So a message is put
into the smallest valid request, and what that request costs without it is taken off.
"""

import json
from collections.abc import Sequence
from random import Random
from typing import Any

from propcache.api import cached_property

from dashboard.connectors.model_servers.api import DeclinedError
from dashboard.connectors.model_servers.discovery import ModelServer
from summarizer import units
from summarizer.chains.messages import Json, Part, compact, parts_of, reasoning_of, size_of
from summarizer.errors import InputError
from summarizer.intake.builtin import texts
from summarizer.tokens.counting import Count, Counting

_FILLER = "ok"
_CALL_ID = "a1b2c3d4e"  # Mistral's templates take only ids of nine letters and digits
_SYSTEM = {"role": "system", "content": _FILLER}
_USER = {"role": "user", "content": _FILLER}
_ANSWER = {"role": "assistant", "content": _FILLER}
_SAMPLE_BYTES = 4000


class ServerCounter:
    """A `Counter` for one model. `name` is what the deployment calls it, if anything."""

    def __init__(self, server: ModelServer, name: str) -> None:
        if not server.kind.count_prompt:
            raise InputError(f"{server.title} has no route that counts tokens")
        self._api, self._count_prompt = server.api, server.kind.count_prompt
        self._model = server.model_for(name).name
        # This sends only samples, so a server that cannot count after all has none of a flow.
        self.counting = self._count_samples(name or self._model)

    def _prompt_tokens(self, messages: Sequence[Json], **more: Any) -> int:
        """Return the tokens that the server would bill for this request."""
        request = {"model": self._model, "messages": messages, **more}
        # Tool output can hold half of a surrogate pair, which cannot be sent.
        return self._count_prompt(self._api, json.loads(units.encodable(compact(request))))

    def _count_samples(self, name: str) -> Counting:
        tools, summary = _sample_tools(), _sample_summary()
        return Counting(
            "server",
            name,
            frame_tokens=self._smallest_request - self._filler_message,
            schema_byte=self.count_schemas(compact(tools).encode()) / size_of(compact(tools)),
            summary_byte=self._as_request(summary) / size_of(summary),
        )

    def count(self, stored: Json) -> Count:
        parts = parts_of(stored)
        try:
            match stored["role"]:
                case "system":
                    system = {"role": "system", "content": _text_in(parts)}
                    return Count(self._prompt_tokens([system, _USER]) - self._smallest_request)
                case "ai":
                    return self._count_answer(parts)
                case "tool":
                    return Count(sum(self._as_result(p.text) for p in parts if p.kind == "result"))
                case _:
                    return Count(self._as_request(_text_in(parts)))
        except DeclinedError:
            # A template may reject a message, such as a call whose arguments are not JSON.
            said = (part.name + part.text for part in parts if part.kind not in ("image", "binary"))
            return Count(self._as_request(" ".join(said)))

    def count_schemas(self, tools: bytes) -> int:
        functions = [*map(_as_function, json.loads(tools))]
        try:
            with_tools = self._prompt_tokens([_SYSTEM, _USER], tools=functions)
        except DeclinedError:
            return 0
        return max(0, with_tools - self._prompt_tokens([_SYSTEM, _USER]))

    def _as_request(self, text: str) -> int:
        tokens = self._prompt_tokens([{"role": "user", "content": text}])
        return tokens - self._smallest_request + self._filler_message

    def _as_result(self, text: str) -> int:
        """Count a result's text. The count of its call has its id, its name and its frame."""
        return self._with_result(text) - self._with_filler_result + self._filler_message

    def _count_answer(self, parts: Sequence[Part]) -> Count:
        """Count an ai message. Fillers follow it, since a request cannot end with it."""
        calls = [part for part in parts if part.kind == "call"]
        answer: Json = {"role": "assistant", "content": _text_in(parts)}
        after = [_result(call.id, call.name, _FILLER) for call in calls] or [_USER]
        if calls:
            answer["tool_calls"] = [_call(call.id, call.name, call.text) for call in calls]
        plain = self._prompt_tokens([_USER, answer, *after])
        tokens = plain - self._smallest_request - len(after) * self._filler_message
        if not (reasoning := reasoning_of(parts)):
            return Count(tokens)
        thinking = self._prompt_tokens([_USER, answer | {"reasoning_content": reasoning}, *after])
        return Count(tokens, max(0, thinking - plain))

    def _with_result(self, text: str) -> int:
        call = {"role": "assistant", "content": "", "tool_calls": [_call(_CALL_ID, "run", "{}")]}
        return self._prompt_tokens([_USER, call, _result(_CALL_ID, "run", text)])

    @cached_property
    def _with_filler_result(self) -> int:
        return self._with_result(_FILLER)

    @cached_property
    def _smallest_request(self) -> int:
        return self._prompt_tokens([_USER])

    @cached_property
    def _filler_message(self) -> int:
        """The tokens of one filler message.

        Some templates let roles only alternate, so it is taken as half of a pair. Any error in
        that cancels out, since one message's count takes it off and the next one's adds it.
        """
        return (self._prompt_tokens([_USER, _ANSWER, _USER]) - self._smallest_request) // 2


def _text_in(parts: Sequence[Part]) -> str:
    """Join a message's text. Its images are not sent, and stay an estimate."""
    return "\n".join(part.text for part in parts if part.kind == "text")


def _call(call_id: str, name: str, arguments: str) -> Json:
    function = {"name": name, "arguments": arguments}
    return {"id": call_id or _CALL_ID, "type": "function", "function": function}


def _result(call_id: str, name: str, text: str) -> Json:
    return {"role": "tool", "tool_call_id": call_id or _CALL_ID, "name": name, "content": text}


def _as_function(tool: Any) -> Any:
    """Put a schema into OpenAI's form, if it is in Anthropic's or in that of the old functions."""
    if not isinstance(tool, dict) or "function" in tool:
        return tool
    function = {("parameters" if key == "input_schema" else key): tool[key] for key in tool}
    return {"type": "function", "function": function}


def _sample_summary() -> str:
    """Write synthetic notes on a test, which mix sentences with addresses as summaries do."""
    return texts.filled(texts.remark, Random(0), next(iter(texts.HOSTS)), _SAMPLE_BYTES)


def _sample_tools() -> list[Json]:
    """Write synthetic schemas that are built like PentAGI's: a few fields, described in prose."""
    random = Random(0)

    def described(**fields: Any) -> Json:
        return {"description": texts.rule(random, "").removeprefix("- "), **fields}

    def tool(name: str) -> Json:
        fields = {key: described(type="string", title=key) for key in ("input", "path", "message")}
        parameters = {"properties": fields, "required": [*fields], "type": "object"}
        return {"type": "function", "function": described(name=name, parameters=parameters)}

    return [tool(name) for name in dict.fromkeys(name for name, *_ in texts.TOOLS.values())]
