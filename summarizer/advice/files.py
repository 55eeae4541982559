"""The two files to deploy."""

from collections.abc import Sequence
from typing import NamedTuple

from summarizer import units
from summarizer.advice.max_tokens import longest_answers, servings_by_slot
from summarizer.advice.recommendation import Outcome, Recommendation
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.longer_run import parsed_builtin_flows
from summarizer.analysis.report import Report
from summarizer.deployment import envfile, provider_config, servers
from summarizer.deployment.lineup import CUSTOM
from summarizer.deployment.provider_config import Change, SlotConfig
from summarizer.deployment.serving import Serving
from summarizer.errors import InputError
from summarizer.pentagi.catalogue import SLOTS, Model
from summarizer.pentagi.model_names import name_of

BUILT_IN_BASIS = (
    "This rests on built-in synthetic flows, light to heavy. Check it on a flow of your own."
)
BEDROCK = "bedrock"


class ConfigFile(NamedTuple):
    """Whatever hands it out shows its changes."""

    content: bytes
    changes: list[Change]
    refusal: str = ""  # why there is no file


def env_text(analysis: Analysis) -> str:
    return envfile.write(analysis.scenario.preset, Report(analysis).env_comments)


def pick_comments(found: Recommendation, pick: Outcome) -> list[str]:
    """For the head of a pick's .env."""
    now = found.current
    cost = f"It costs about {pick.cost} instead of {now.cost} ({pick.cost.change_from(now.cost)})."
    by_value: dict[int, list[str]] = {}
    for slot, value in pick.max_tokens.items():
        by_value.setdefault(value, []).append(slot)
    lines = [
        found.explanation if pick is found.picks[0] else f"The pick is “{pick.name}”. {cost}",
        pick.note,
        found.windows,
        "Set max_tokens in the provider's configuration too:" if by_value else "",
        *(f"  {value} for {', '.join(slots)}" for value, slots in sorted(by_value.items())),
    ]
    return [line for line in lines if line]


def pick_env_text(
    found: Recommendation, pick: Outcome, picked: Analysis, yaml_changes: Sequence[object] = ()
) -> str:
    """Where nothing fits, that comes first."""
    head, *rest = Report(picked).env_comments
    basis = BUILT_IN_BASIS if [*picked.flows] == parsed_builtin_flows() else ""
    comments = [found.warning, head, basis, *rest, *pick_comments(found, pick)]
    if yaml_changes:
        comments += ["The YAML that comes with this file sets:", *map(str, yaml_changes)]
    return envfile.write(pick.preset, filter(None, comments))


def known_max_tokens(analysis: Analysis) -> dict[str, int]:
    """By slot, where the scenario gives a number."""
    if not analysis.chains:
        return {}
    lineup = analysis.scenario.lineup
    given = {slot: lineup.slot(slot).max_tokens for slot in SLOTS}
    return {slot: value for slot, value in given.items() if isinstance(value, int)}


def provider_of(analysis: Analysis) -> str:
    """PentAGI's name for what serves these flows. Bedrock's file is the most easily harmed."""

    def name(serving: Serving) -> str:
        if serving.model.provider not in (CUSTOM, ""):
            return serving.model.provider
        # Only a custom endpoint has this setting, and Ollama's /v1 can be one.
        is_custom = analysis.scenario.lineup.reasoning is not None
        return "ollama" if serving.server is servers.OLLAMA and not is_custom else CUSTOM

    names = [name(serving) for serving in servings_by_slot(analysis).values()]
    return BEDROCK if BEDROCK in names else max(names, key=names.count)


def why_no_new_config(analysis: Analysis) -> str:
    if not analysis.chains or provider_of(analysis) != BEDROCK:
        return ""
    return (
        "a new YAML would replace all of PentAGI's own for Bedrock, with its reasoning and "
        "temperature. Have a copy of that file patched, or set max_tokens in PentAGI's pages"
    )


def new_config(analysis: Analysis) -> ConfigFile:
    """For a PentAGI that has no file yet."""
    if reason := why_no_new_config(analysis):
        raise InputError(reason)
    max_tokens = _deployed(analysis)
    servings = servings_by_slot(analysis)
    slots = {slot: _slot(analysis, slot, servings[slot].model, n) for slot, n in max_tokens.items()}
    comments = [f"PentAGI provider configuration from Chaintune, for {analysis.target}."]
    content = provider_config.write(slots, comments, provider=provider_of(analysis)).encode()
    return ConfigFile(content, provider_config.changes(None, content))


def offered_config(analysis: Analysis) -> ConfigFile | None:
    """A new file or why there is none, wherever there is a max_tokens to deploy."""
    if not known_max_tokens(analysis):
        return None
    reason = why_no_new_config(analysis)
    return ConfigFile(b"", [], units.sentence(reason)) if reason else new_config(analysis)


def patched_config(analysis: Analysis, own: bytes, searched: Analysis | None = None) -> ConfigFile:
    """The operator's file, with the scenario's max_tokens.

    `searched` is what a search began with. A max_tokens that it had to assume is not raised, unless
    the file's would cut an answer.
    """
    max_tokens = _deployed(analysis)
    if searched:
        given, longest = known_max_tokens(searched), longest_answers(searched)
        for slot, its in provider_config.read(own).slots.items():
            if slot not in given and its.max_tokens and its.max_tokens >= longest[slot]:
                max_tokens[slot] = min(max_tokens[slot], its.max_tokens)
    content = provider_config.patch(own, max_tokens, provider=provider_of(analysis))
    return ConfigFile(content, provider_config.changes(own, content))


def _deployed(analysis: Analysis) -> dict[str, int]:
    if not (max_tokens := known_max_tokens(analysis)):
        raise InputError("no max_tokens is set. Type one, or get a recommendation")
    return max_tokens


def _slot(analysis: Analysis, slot: str, model: Model, max_tokens: int) -> SlotConfig:
    """Where the flows ran on several models, naming one would make a line-up that nobody judged."""
    its = analysis.by_slot.get(slot, analysis)
    is_chosen = analysis.scenario.lineup.choice or analysis.scenario.lineup.slot(slot).model
    if is_chosen or all(each.requests.serving.model.label == model.label for each in its.series):
        return SlotConfig(name_of(model), max_tokens, model.prices)
    return SlotConfig("", max_tokens, None)
