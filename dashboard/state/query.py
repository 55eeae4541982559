"""A page's query string, read: the scenario, and what else decides the figures."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from django.http import QueryDict

from dashboard.models import Tokenizer
from dashboard.state import presets
from dashboard.state.presets import NamedPreset
from dashboard.web.fields import whole_number
from summarizer import limits
from summarizer.deployment.installation import Installation
from summarizer.deployment.query import (
    is_scenario_param,
    label_of,
    model_key,
    overlaid,
    parse_scenario,
)
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.sources import TYPED, Origin
from summarizer.errors import InputError
from summarizer.tokens import tokenizer as tokenizers

MOST_EXTRA_MODELS = 8

Params = dict[str, str | list[str]]


@dataclass(frozen=True)
class PageQuery:
    """A bad value counts as not given, and has its message in `errors`."""

    given: QueryDict
    scenario: Scenario
    errors: dict[str, str]
    preset: NamedPreset | None
    typed: dict[str, str]  # the scenario's values that the query itself has
    values: dict[str, str]  # and with them, the preset's
    tokenizer: Tokenizer | None
    also: list[str]  # models to set beside the deployment's own
    standard: bool  # and the usual windows
    flow_ids: list[int]  # the flows that Compare and Recommend take together

    @classmethod
    def parse(cls, given: QueryDict, installation: Installation) -> "PageQuery":
        texts = ((name, str(given[name]).strip()) for name in given if is_scenario_param(name))
        typed = {name: text for name, text in texts if text}
        preset = presets.named(key, installation) if (key := given.get("preset")) else None
        values = overlaid(preset.values, typed) if preset else typed
        scenario, errors = parse_scenario(values, installation)
        if key and not preset:
            errors["preset"] = "That preset has been deleted."
        origin = Origin(preset.source if preset else TYPED, frozenset(typed))
        return cls(
            given,
            replace(scenario, origin=origin),
            errors,
            preset,
            {name: text for name, text in typed.items() if name not in errors},
            values,
            _tokenizer(given.get("tokenizer", ""), errors),
            _extra_models(given.getlist("also"), installation.choices, errors),
            given.get("standard", "").lower() not in ("false", "0"),
            _flow_ids(given.getlist("flow"), errors),
        )

    @property
    def faulty_labels(self) -> list[str]:
        return [*map(label_of, self.errors)]

    @property
    def params(self) -> Params:
        more: Params = {
            "preset": self.preset.key if self.preset else "",
            "tokenizer": str(self.tokenizer.pk) if self.tokenizer else "",
            "also": self.also,
            "standard": "" if self.standard else "false",
            "flow": spelled_ids(self.flow_ids),
        }
        return {**self.typed, **{k: v for k, v in more.items() if v}}


def _tokenizer(text: str, errors: dict[str, str]) -> Tokenizer | None:
    if not text:
        return None
    found = Tokenizer.objects.defer("definition").filter(pk=whole_number(text) or 0).first()
    if found and tokenizers.is_available():
        return found
    errors["tokenizer"] = tokenizers.MISSING if found else "That tokenizer has been removed."
    return None


def _extra_models(names: list[str], choices: list[str], errors: dict[str, str]) -> list[str]:
    """One mistyped name does not drop those already chosen."""
    names = [*dict.fromkeys(filter(None, map(str.strip, names)))]
    if len(names) > MOST_EXTRA_MODELS:
        errors["also"] = f"Add at most {MOST_EXTRA_MODELS} models."
    keys = []
    for name in names[:MOST_EXTRA_MODELS]:
        try:
            keys.append(model_key(name, choices))
        except InputError as error:
            errors["also"] = str(error)
    return [*dict.fromkeys(keys)]


def _flow_ids(values: list[str], errors: dict[str, str]) -> list[int]:
    """Each value is an id, or a list such as 1-40,45."""
    ids: set[int] = set()
    for piece in filter(None, ",".join(values).split(",")):
        if not (span := re.fullmatch(r"([0-9]{1,15})(?:-([0-9]{1,15}))?", piece)):
            errors["flow"] = "Give the flows' numbers, such as 1-40,45."
            return []
        ids.update(range(int(span[1]), int(span[2] or span[1]) + 1)[: limits.FLOWS.most + 1])
        if len(ids) > limits.FLOWS.most:
            errors["flow"] = f"One search or comparison takes at most {limits.FLOWS.amount} flows."
            return []
    return sorted(ids)


def spelled_ids(ids: list[int]) -> str:
    runs = ([each for _, each in run] for _, run in groupby(enumerate(ids), lambda e: e[1] - e[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
