"""An installation against a flow: what the flow tells of it, and whether it is in force."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from summarizer import units
from summarizer.advice.deploy import RECREATE
from summarizer.advice.max_tokens import servings_by_slot
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.verification import Verification
from summarizer.deployment.installation import Installation
from summarizer.deployment.lineup import ALL, CUSTOM, Lineup, SlotChoice
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.serving import Serving
from summarizer.deployment.sources import AS_IT_RAN, DEFAULT
from summarizer.engine.comparing import UNBOUNDED
from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi import catalogue
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.settings import BY_NAME, DEFAULT_PRESET, Preset


class InForce(NamedTuple):
    tone: str
    said: str


def stated_by(analysis: Analysis) -> Installation:
    """All that some source states. A setting that never acted could have been anything."""
    scenario, flow = analysis.scenario, analysis.scenario.lead
    if not flow or not analysis.chains:
        return Installation()

    def is_stated(name: str) -> bool:
        source, (_, most) = scenario.source_of(name, flow), flow.calibration.spans.get(name, (0, 0))
        is_open = most == UNBOUNDED and scenario.preset[BY_NAME[name]] == BY_NAME[name].default
        return source != DEFAULT and not (source == AS_IT_RAN and is_open)

    servings, release = servings_by_slot(analysis), scenario.release
    own = [each for each in servings.values() if each.model.provider == CUSTOM]
    return Installation(
        Preset.of_some({k: v for k, v in scenario.preset.values().items() if is_stated(k)}),
        _lineup(scenario, servings, flow),
        release.key if release.is_stated else None,
        {
            each.model.label: replace(each.model, input_limit=None, server=_server(each))
            for each in own
            if each.model.label and each.model.window
        },
    )


def _server(serving: Serving) -> str | None:
    return serving.server.key if serving.sources.server and serving.server.flag else None


def _lineup(scenario: Scenario, servings: dict[str, Serving], flow: ParsedFlow) -> Lineup:
    usual = Counter(each.model for each in servings.values()).most_common(1)[0][0]
    main = next(each for each in servings.values() if each.model == usual)
    alike = {slot: its for slot, its in servings.items() if its.model.provider == usual.provider}
    is_hosted = usual.provider in catalogue.PROVIDERS
    if is_hosted and not all(each.model.is_listed for each in alike.values()):
        return Lineup()  # a provider's name would stand for its default models
    slots = {
        slot: SlotChoice(
            name_of(its.model) if is_hosted or its.model.label != usual.label else "",
            None if its.sources.max_tokens == DEFAULT else its.max_tokens or "none",
        )
        for slot, its in alike.items()
    }
    slots[ALL] = SlotChoice("" if is_hosted else usual.label)
    ran = flow.log.provider.made_in_pages if flow.log.provider else None
    return Lineup(
        usual.provider if is_hosted else "",
        {slot: its for slot, its in slots.items() if its != SlotChoice()},
        window=None if usual.label else usual.window,
        guard=bool(usual.guard_window),
        server=_server(main),
        reasoning=scenario.lineup.reasoning,
        prefix=scenario.lineup.prefix,
        tokens_a_minute=main.tokens_a_minute,
        in_pages=ran if scenario.lineup.in_pages is None else scenario.lineup.in_pages,
    )


def in_force(flow: ParsedFlow, installation: Installation, deployed: datetime) -> InForce:
    """Of a flow that arrived after the operator had deployed the installation's values."""
    ran = analyse([flow], Scenario())
    wanted = ran.under(Scenario(installation=installation).as_installed)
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
    is_seen = any(each.requests.serving.sources.max_tokens == AS_IT_RAN for each in ran.series)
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
