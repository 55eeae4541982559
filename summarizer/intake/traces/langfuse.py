"""Recognises Langfuse's exports and ingestion batches, and gathers a file's observations."""

from typing import Any

from summarizer import limits, units
from summarizer.chains.messages import Json
from summarizer.errors import InputError, located
from summarizer.intake.traces.blocks import RequestReader
from summarizer.intake.traces.observations import read_event, read_observation
from summarizer.record.observations import Observation

_TYPES = (
    *("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN"),
    *("RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)
_TRACE_KEYS = ("traceId", "trace_id")


class TraceCollector:
    """Gathers a file's observations. It holds each message once, however often it is repeated."""

    def __init__(self) -> None:
        self.observations: dict[str, Observation] = {}
        self.reader = RequestReader()
        self.has_generations = False

    def __bool__(self) -> bool:
        return self.has_generations

    def take(self, value: Any) -> bool:
        """Keep the observations in a value.

        Return False, and keep nothing, if it is not Langfuse's.
        """
        match value:
            case {"role": _}:
                return False
            case {"batch": list(events)} if not events or any(map(_is_event, events)):
                for number, event in enumerate(events, 1):
                    with located(f"event {number}"):
                        self._keep(read_event(event, self.reader))
            case {"observations": list(listed)} if _are_observations(listed):
                trace = value["trace"] if isinstance(value.get("trace"), dict) else value
                self._keep(list(read_observation("trace", trace, self.reader)))
                self._take_all(listed, {"traceId": trace.get("id")})
            case {"data": list(listed)} if _are_observations(listed):
                self._take_all(listed, {})
            case list(listed) if _are_observations(listed):
                self._take_all(listed, {})
            case _ if _is_event(value):
                self._keep(read_event(value, self.reader))
            case _ if _is_observation(value):
                self._take_all([value], {})
            case _:
                return False
        return True

    def _take_all(self, listed: list[Any], shared: Json) -> None:
        for number, item in enumerate(listed, 1):
            if not isinstance(item, dict):
                raise InputError(f"observation {number} is not an object")
            kind = str(item.get("type") or "generation").lower()
            named = units.one_line(str(item.get("id") or number), 40)
            with located(f"{units.one_line(kind, 20)} {named}"):
                if kind == "generation" and item.get("input") is None:
                    raise InputError("it has no “input”. Export it with its input and output.")
                self._keep(list(read_observation(kind, shared | item, self.reader)))

    def _keep(self, observations: list[Observation]) -> None:
        for observation in observations:
            key = observation.id or f"number {len(self.observations)}"
            known = self.observations.get(key)
            self.observations[key] = known.merged(observation) if known else observation
            self.has_generations |= observation.kind == "generation"
        limits.MESSAGES.check(max(len(self.observations), len(self.reader.texts)))


def _is_event(value: Any) -> bool:
    match value:
        case {"type": str(kind), "body": dict()}:
            return kind.endswith(("-create", "-update"))
    return False


def _are_observations(listed: list[Any]) -> bool:
    return bool(listed) and _is_observation(listed[0])


def _is_observation(value: Any) -> bool:
    if not isinstance(value, dict) or "role" in value:
        return False
    in_trace = any(key in value for key in _TRACE_KEYS)
    if (kind := value.get("type")) is None:
        return in_trace and "input" in value  # the table of generations exports no type
    return kind in _TYPES or (in_trace and str(kind).upper() in _TYPES)
