"""A page's query string, read: the scenario, and what else decides the figures."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from django.http import QueryDict

from dashboard.models import Tokenizer
from dashboard.state import presets
from dashboard.state.presets import NamedPreset
from dashboard.storage.installations import CurrentInstallation
from dashboard.web.fields import whole_number
from summarizer import limits
from summarizer.deployment.changes import without_superseded
from summarizer.deployment.query import is_scenario_param, label_of, model_key, read_values
from summarizer.deployment.scenario import Scenario
from summarizer.errors import InputError
from summarizer.tokens import tokenizer as tokenizers

MOST_EXTRA_MODELS = 8

Params = dict[str, str | list[str]]


@dataclass(frozen=True)
class PageQuery:
    """A bad value counts as not given, and has its message in `errors`."""

    given: QueryDict
    base: str  # a key of presets.BASES
    usual_base: str  # that of this kind of page
    names_its_base: bool
    preset: NamedPreset | None
    typed: dict[str, str]  # the changes and assumptions that the query itself has
    scenario: Scenario
    errors: dict[str, str]
    tokenizer: Tokenizer | None
    also: list[str]  # models to set beside the deployment's own
    standard: bool  # and the usual windows
    flow_ids: list[int]  # the flows that Compare and Recommend take together

    @classmethod
    def parse(
        cls, given: QueryDict, installation: CurrentInstallation, usual_base: str = presets.RAN
    ) -> "PageQuery":
        errors: dict[str, str] = {}
        named_base, preset = _base_and_preset(given, errors)
        base = named_base or usual_base
        start = installation.as_it_ran if base == presets.RAN else installation.as_installed
        own_models = {*start.stated.own_models, *(start.base.own_models if start.base else ())}

        texts = ((name, str(given[name]).strip()) for name in given if is_scenario_param(name))
        typed = {name: text for name, text in texts if text}
        of_preset = read_values(preset.values, own_models, preset.name) if preset else None
        changes, assumptions, typed_errors = read_values(typed, own_models)
        if of_preset:
            changes = [*of_preset.changes, *changes]
            errors |= {name: why for name, why in of_preset.errors.items() if name not in typed}
        errors |= typed_errors
        return cls(
            given=given,
            base=base,
            usual_base=usual_base,
            names_its_base=bool(named_base),
            preset=preset,
            typed={name: text for name, text in typed.items() if name not in errors},
            scenario=replace(start, changes=tuple(changes), typed=assumptions),
            errors=errors,
            tokenizer=_tokenizer(given.get("tokenizer", ""), errors),
            also=_extra_models(given.getlist("also"), own_models, errors),
            standard=given.get("standard", "").lower() not in ("false", "0"),
            flow_ids=read_flow_ids(given.getlist("flow"), errors),
        )

    @property
    def values(self) -> dict[str, str]:
        """The preset's values and the typed ones, as one list."""
        of_preset = self.preset.values if self.preset else {}
        return without_superseded(of_preset, self.typed) | self.typed

    @property
    def faulty_labels(self) -> list[str]:
        return [*map(label_of, self.errors)]

    @property
    def params(self) -> Params:
        more: Params = {
            "base": self.base if self.names_its_base else "",
            "preset": self.preset.key if self.preset else "",
            "tokenizer": str(self.tokenizer.pk) if self.tokenizer else "",
            "also": self.also,
            "standard": "" if self.standard else "false",
            "flow": spelled_ids(self.flow_ids),
        }
        return {**self.typed, **{k: v for k, v in more.items() if v}}


def _base_and_preset(given: QueryDict, errors: dict[str, str]) -> tuple[str, NamedPreset | None]:
    """Read the base that the query names, if any, and its preset. `preset` can name a base too."""
    base, key = given.get("base", ""), given.get("preset", "")
    if key in presets.BASES:
        return key, None
    preset = presets.named(key) if key else None
    if key and not preset:
        errors["preset"] = "That preset has been deleted."
    if base and base not in presets.BASES:
        errors["base"] = f"It must be {' or '.join(presets.BASES)}."
        base = ""
    return base, preset


def _tokenizer(text: str, errors: dict[str, str]) -> Tokenizer | None:
    if not text:
        return None
    found = Tokenizer.objects.defer("definition").filter(pk=whole_number(text) or 0).first()
    if found and (found.server or tokenizers.is_available()):
        return found
    errors["tokenizer"] = tokenizers.MISSING if found else "That tokenizer has been removed."
    return None


def _extra_models(names: list[str], own_models: set[str], errors: dict[str, str]) -> list[str]:
    """Look up the added models. One mistyped name does not drop those already chosen."""
    names = [*dict.fromkeys(filter(None, map(str.strip, names)))]
    if len(names) > MOST_EXTRA_MODELS:
        errors["also"] = f"Add at most {MOST_EXTRA_MODELS} models."
    keys = []
    for name in names[:MOST_EXTRA_MODELS]:
        try:
            keys.append(model_key(name, own_models))
        except InputError as error:
            errors["also"] = str(error)
    return [*dict.fromkeys(keys)]


def read_flow_ids(values: list[str], errors: dict[str, str]) -> list[int]:
    """Read the flows' numbers. Each value is an id, or a list such as 1-40,45."""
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
    runs = (
        [number for _, number in run] for _, run in groupby(enumerate(ids), lambda e: e[1] - e[0])
    )
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
