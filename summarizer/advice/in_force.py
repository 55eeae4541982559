"""Tells from a new flow's record whether the values that the operator deployed are in force."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from summarizer import units
from summarizer.advice.deploy import RECREATE
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.verification import Verification
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.sources import AS_IT_RAN
from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi.settings import DEFAULT_PRESET, Preset


class InForce(NamedTuple):
    tone: str
    said: str


def in_force(flow: ParsedFlow, installation: Deployment, deployed: datetime) -> InForce:
    """Judge a flow that arrived after the operator had deployed the installation's values."""
    ran = analyse([flow], Scenario())
    wanted = ran.under(Scenario(base=installation))
    found = Verification([flow])
    if not found.flows:
        return InForce("unknown", "This flow has no record that shows which values were in force.")
    faults = [*_wrong_settings(found, wanted.scenario.preset), *_wrong_servings(ran, wanted)]
    if faults:
        is_early = flow.log.started and flow.log.started < deployed
        early = ["Most likely the flow began before you deployed. Otherwise:"] if is_early else []
        said = ["The values that you deployed are not in force.", *early, *dict.fromkeys(faults)]
        return InForce("bad", " ".join(said))
    if wanted.scenario.preset != DEFAULT_PRESET and found.reproduces(DEFAULT_PRESET):
        return InForce("unknown", "No setting that you deployed has had to act in this flow yet.")
    is_seen = any(series.requests.serving.sources.max_tokens == AS_IT_RAN for series in ran.series)
    rest = ", and so is max_tokens" if is_seen else ". Its record does not show max_tokens"
    return InForce("good", f"The settings that you deployed are in force{rest}.")


def _wrong_settings(found: Verification, preset: Preset) -> Iterator[str]:
    if not found.reproduces(preset):
        yield found.answer(preset, "those settings")
        yield f"PentAGI may not have read the new .env: run “{RECREATE}” beside it."


def _wrong_servings(ran: Analysis, wanted: Analysis) -> Iterator[str]:
    new = {slot: its.worst.requests.serving for slot, its in wanted.by_slot.items()}
    provider = ran.flows[0].log.provider
    for slot, its in ran.by_slot.items():
        old = its.worst.requests.serving
        if old.sources.window == AS_IT_RAN and old.model.window != new.get(slot, old).model.window:
            window = units.window(old.model.window or 0)
            yield f"The window was {window}: restart the model's server with its flag."
        # The guard lowers what is sent.
        is_lowered = ran.scenario.release.has_guard and not (provider and provider.slots)
        sent, asked = old.max_tokens or 0, new.get(slot, old).max_tokens or 0
        if old.sources.max_tokens == AS_IT_RAN and (
            sent > asked or (sent < asked and not is_lowered)
        ):
            cause = "check both of the .env's variables that name the YAML, and recreate PentAGI"
            if provider and provider.made_in_pages:
                cause = (
                    "its provider was made in PentAGI's pages and ignores a YAML, so set it there"
                )
            yield f"max_tokens was {sent:,}: {cause}."
