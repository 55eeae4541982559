"""The two files to deploy."""

from summarizer import envfile, provider_config
from summarizer.advice.longer_run import parsed_builtin_flows
from summarizer.advice.max_tokens import seats_by_slot
from summarizer.advice.recommendation import Outcome, Recommendation
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.report import Report
from summarizer.catalogue import SLOTS, Model
from summarizer.provider_config import SlotConfig
from summarizer.scenario.lineup import CUSTOM, name_of

BUILT_IN_BASIS = (
    "This rests on built-in synthetic flows, light to heavy. Check it on a flow of your own."
)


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


def pick_env_text(found: Recommendation, pick: Outcome, picked: Analysis) -> str:
    """Where nothing fits, that comes first."""
    head, *rest = Report(picked).env_comments
    basis = BUILT_IN_BASIS if [*picked.flows] == parsed_builtin_flows() else ""
    comments = [found.warning, head, basis, *rest, *pick_comments(found, pick)]
    return envfile.write(pick.preset, filter(None, comments))


def known_max_tokens(analysis: Analysis) -> dict[str, int]:
    """By slot, where the scenario gives a number."""
    if not analysis.chains:
        return {}
    lineup = analysis.scenario.lineup
    given = {slot: lineup.slot(slot).max_tokens for slot in SLOTS}
    return {slot: value for slot, value in given.items() if isinstance(value, int)}


def config_bytes(analysis: Analysis, own: bytes | None = None) -> bytes:
    """The operator's file with the scenario's max_tokens, or a new one."""
    max_tokens = known_max_tokens(analysis)
    if own is not None:
        return provider_config.patch(own, max_tokens)
    seats = seats_by_slot(analysis) if max_tokens else {}
    slots = {slot: _slot(analysis, slot, seats[slot].model, n) for slot, n in max_tokens.items()}
    is_custom = any(s.model.provider == CUSTOM and s.counts_max_tokens for s in seats.values())
    comments = [f"PentAGI provider configuration from Chaintune, for {analysis.target}."]
    return provider_config.write(slots, comments, custom=is_custom).encode()


def _slot(analysis: Analysis, slot: str, model: Model, max_tokens: int) -> SlotConfig:
    """Where the flows ran on several models, naming one would make a line-up that nobody judged."""
    its = analysis.by_slot.get(slot, analysis)
    is_chosen = analysis.scenario.lineup.choice or analysis.scenario.lineup.slot(slot).model
    if is_chosen or all(each.requests.seat.model.label == model.label for each in its.series):
        return SlotConfig(name_of(model), max_tokens, model.prices)
    return SlotConfig("", max_tokens, None)
