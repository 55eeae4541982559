"""What a .env and a provider's configuration add to a scenario, and which of them wins."""

from dataclasses import replace

from summarizer.deployment.envfile import EnvFile
from summarizer.deployment.lineup import ALL, OWN, Lineup, SlotChoice
from summarizer.deployment.provider_config import ProviderConfig
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi import catalogue
from summarizer.pentagi.catalogue import SLOTS
from summarizer.pentagi.model_names import is_same_model


def with_env(scenario: Scenario, env: EnvFile) -> Scenario:
    """Its settings, and what it says of the server where nothing was typed."""
    lineup = scenario.lineup
    if not is_hosted(lineup):
        own = scenario.installation.models.get(lineup.choice.removeprefix(OWN))
        lineup = replace(
            _on_model_of_all(lineup, lineup.slot(ALL).model or env.model),
            server=lineup.server or (None if own and own.server else env.server),
            reasoning=env.reasoning if lineup.reasoning is None else lineup.reasoning,
            prefix=lineup.prefix or env.prefix,
        )
    return replace(scenario, preset=env.preset, lineup=without_overruled(lineup))


def with_config(lineup: Lineup, config: ProviderConfig) -> Lineup:
    """The model that the .env names stays, for the slots that name none."""
    missing = SlotChoice(max_tokens="default")
    slots = dict.fromkeys(SLOTS, missing) | {
        name: SlotChoice(slot.model, slot.max_tokens or "none", slot.prices)
        for name, slot in config.slots.items()
    }
    slots[ALL] = SlotChoice(lineup.slot(ALL).model)
    return without_overruled(replace(lineup, slots=slots))


def after_env(scenario: Scenario, env: EnvFile) -> Scenario:
    """In an installation the last file wins, and replaces all that it speaks of."""
    lineup = scenario.lineup
    if env.names_providers:
        lineup = replace(lineup, server=env.server, reasoning=env.reasoning, prefix=env.prefix)
        if env.model or not env.server:
            lineup = _on_model_of_all(lineup, env.model)
        if env.model or is_hosted(lineup) == bool(env.server):
            lineup = replace(lineup, choice="")
    return replace(scenario, preset=env.preset, lineup=without_overruled(lineup))


def after_config(lineup: Lineup, config: ProviderConfig) -> Lineup:
    """Likewise, its models replace a chosen one. An own model goes on serving the other slots."""
    if overruled(lineup, [slot.model for slot in config.slots.values()]):
        own = "" if is_hosted(lineup) else lineup.choice.removeprefix(OWN)
        lineup = replace(_on_model_of_all(lineup, own), choice="")
    return with_config(lineup, config)


def is_hosted(lineup: Lineup) -> bool:
    return bool(lineup.choice) and not lineup.choice.startswith(OWN)


def overruled(lineup: Lineup, names: list[str]) -> list[str]:
    """Those of the slots' models that the chosen one takes the place of."""

    def counts(name: str) -> bool:
        if lineup.choice in catalogue.PROVIDERS:
            return f"{lineup.choice}/{name}" in catalogue.MODELS
        return not lineup.choice or is_same_model(name, lineup.choice)

    return [name for name in dict.fromkeys(names) if name and not counts(name)]


def without_overruled(lineup: Lineup) -> Lineup:
    """A model that is not used leaves the form and the address, and takes its prices along."""
    each = {slot: lineup.slot(slot) for slot in SLOTS}
    gone = overruled(lineup, [its.model for its in (lineup.slot(ALL), *each.values())])
    if not gone:
        return lineup
    slots = {
        slot: SlotChoice(max_tokens=its.max_tokens) if its.model in gone else its
        for slot, its in each.items()
    }
    return replace(lineup, slots={slot: its for slot, its in slots.items() if its != SlotChoice()})


def _on_model_of_all(lineup: Lineup, model: str) -> Lineup:
    if model == lineup.slot(ALL).model:
        return lineup
    return replace(lineup, slots=lineup.slots | {ALL: replace(lineup.slot(ALL), model=model)})
