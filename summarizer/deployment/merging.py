"""An installation with what another source says of it, and what that would change."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from summarizer import units
from summarizer.deployment.envfile import EnvFile
from summarizer.deployment.files import after_config, after_env
from summarizer.deployment.installation import Installation
from summarizer.deployment.provider_config import ProviderConfig
from summarizer.deployment.query import Params, label_of, parse_scenario, scenario_params
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi.catalogue import Model
from summarizer.pentagi.model_names import is_same_model


class Difference(NamedTuple):
    label: str
    before: str  # blank where nothing is replaced
    after: str


def merged(old: Installation, new: Installation) -> Installation:
    """What `new` states wins. The agents' models go together, as do their max_tokens."""
    told = _values(new)
    parts = {name.partition(".")[0] for name in told}
    if "model" in parts and not _has_models_of(old, new):
        parts.add("price")
    kept = {k: v for k, v in _values(old).items() if k.partition(".")[0] not in parts}
    models = {name: _over(old.models.get(name), its) for name, its in new.models.items()}
    return _with_values(replace(old, models=old.models | models), kept | told)


def with_blanks_filled(old: Installation, new: Installation) -> Installation:
    """Another model's server and max_tokens say nothing of this one's."""
    if not _has_models_of(old, new):
        new = Installation(new.preset, pentagi=new.pentagi)
    held = _values(old)
    parts = {name.partition(".")[0] for name in held}
    told = {k: v for k, v in _values(new).items() if k.partition(".")[0] not in parts}
    models = {} if old.lineup.window else new.models
    return _with_values(replace(old, models=models | old.models), held | told)


def with_files(
    old: Installation, env: EnvFile | None, config: ProviderConfig | None
) -> Installation:
    scenario = _as_scenario(old)
    if env:
        scenario = after_env(scenario, env)
    lineup = after_config(scenario.lineup, config) if config else scenario.lineup
    path = env.config_path if env and env.names_providers else old.config_path
    return replace(old, preset=scenario.preset, lineup=lineup, config_path=path)


def differences(old: Installation, new: Installation) -> list[Difference]:
    before, after = dict(_spelled(old)), dict(_spelled(new))
    changed = (name for name in after | before if before.get(name) != after.get(name))
    return [Difference(name, before.get(name, ""), after.get(name, "")) for name in changed]


def _has_models_of(old: Installation, new: Installation) -> bool:
    """Or names none."""
    names = [[its.model for its in each.lineup.slots.values() if its.model] for each in (old, new)]
    if old.lineup.choice or new.lineup.choice:
        is_blank = not (old.lineup.choice or names[0] or old.lineup.window)
        return is_blank or old.lineup.choice == new.lineup.choice
    return not all(names) or any(
        is_same_model(one, other) for one in names[0] for other in names[1]
    )


def _over(old: Model | None, new: Model) -> Model:
    """The guard goes with the window."""
    stated = {k: v for k, v in vars(new).items() if v is not None or k == "guard_window"}
    return replace(old, **stated) if old else new


def _as_scenario(its: Installation) -> Scenario:
    return Scenario(its.preset, its.lineup, pentagi=its.pentagi, installation=its)


def _values(its: Installation) -> Params:
    return scenario_params(_as_scenario(its))


def _with_values(its: Installation, values: Params) -> Installation:
    scenario, _ = parse_scenario(values, its)
    return replace(its, preset=scenario.preset, lineup=scenario.lineup, pentagi=scenario.pentagi)


def _spelled(its: Installation) -> Iterator[tuple[str, str]]:
    yield from ((label_of(name), value) for name, value in _values(its).items())
    for name, model in its.models.items():
        prices = model.prices and f"{model.prices.input:g}, {model.prices.output:g}"
        parts = {
            "window": model.window and units.window(model.window),
            "guard": units.window(model.guard_window) if model.guard_window else "none",
            "server": model.server,
            "price": prices,
        }
        yield from ((f"{part} of {name}", str(value)) for part, value in parts.items() if value)
    if its.config:
        yield "Your YAML", f"{len(its.config):,} bytes"
    if its.config_path:
        yield "Its path", its.config_path
