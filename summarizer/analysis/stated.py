"""Sums up the deployment that was judged in a few values, each with its source."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.serving import Serving
from summarizer.deployment.sources import FILE
from summarizer.pentagi.settings import BY_NAME, DEFAULT_PRESET


class Stated(NamedTuple):
    key: str
    label: str
    value: str  # several, where the agents differ
    source: str


_OF_A_SERVING: dict[str, tuple[str, Callable[[Serving], str]]] = {
    "model": ("Model", lambda its: its.model.label),
    "window": ("Window", lambda its: units.window(its.model.window) if its.model.window else ""),
    "max_tokens": ("max_tokens", lambda its: str(its.max_tokens or "none")),
    "server": ("Server", lambda its: its.server.label),
}


def base_name(scenario: Scenario) -> str:
    """Name a scenario's base, for use in a sentence."""
    if scenario.base:
        return "your installation"
    has_files = any(change.source == FILE for change in scenario.changes)
    return "how the flow ran" + (", with your files" if has_files else "")


def stated_values(analysis: Analysis) -> list[Stated]:
    """List the model, window, max_tokens, server, release and settings, where they are known."""
    scenario, flows = analysis.scenario, analysis.flows
    servings = [*{id(s.requests.serving): s.requests.serving for s in analysis.series}.values()]
    values = [
        _joined(
            key, label, ((spell(serving), getattr(serving.sources, key)) for serving in servings)
        )
        for key, (label, spell) in _OF_A_SERVING.items()
    ]
    deployments = [*map(scenario.deployment_of, flows)]
    releases = ((judged.release.label, judged.release_source) for judged in deployments)
    changed = len(scenario.preset.changes_from(DEFAULT_PRESET))
    settings = f"{changed} of {len(BY_NAME)} changed" if changed else "the defaults"
    sources = (judged.source_of(name) for judged in deployments for name in BY_NAME)
    values += [
        _joined("pentagi", "PentAGI", releases),
        _joined("settings", "Settings", ((settings, source) for source in sources)),
    ]
    return [stated for stated in values if stated.value]


def _joined(key: str, label: str, pairs: Iterable[tuple[str, str | None]]) -> Stated:
    found = [(value, source or "assumed") for value, source in dict.fromkeys(pairs) if value]
    values, sources = ([*dict.fromkeys(pair[at] for pair in found)] for at in (0, 1))
    return Stated(key, label, units.listed(values), ", ".join(sources))
