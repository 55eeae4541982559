"""Searches both roles' settings, and finds the max_tokens that go with each pick."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import count, product

from summarizer import units
from summarizer.advice import explanation, max_tokens
from summarizer.advice.chain_scores import Replays
from summarizer.advice.crash import crash_proof
from summarizer.advice.recommendation import Outcome, Recommendation
from summarizer.advice.search import MOST_TRIALS, Picks
from summarizer.advice.trials import LongerChain, ScoredChain, Trial, TuningSet
from summarizer.advice.working_set import search_role
from summarizer.analysis import longer_run
from summarizer.analysis.analysis import Analysis, analyse, analyse_chain
from summarizer.analysis.cost import total_cost
from summarizer.analysis.exchanges import exchange_series
from summarizer.analysis.headline import headline
from summarizer.analysis.totals import series_of
from summarizer.analysis.verdict import verdict_of
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.pentagi.settings import ROLES, Preset, Role, effective


def recommend(
    flows: Sequence[ParsedFlow],
    scenario: Scenario,
    progress: Callable[[float], None] = lambda _share: None,
    *,
    alone: bool = False,
    replays: Replays | None = None,
) -> Recommendation:
    """Search for the best settings and max_tokens for one deployment.

    `progress` is called before each trial, and may raise to stop the search. With `alone`, all the
    picks are the recommended one. Searches of the same flows can share their `replays`.
    """
    now = analyse(flows, scenario)
    scenario = now.scenario
    current = Outcome.of(now, "Current")
    if now.least_headroom is None:
        reason = "with no window to fit" if now.calls else "with no model calls"
        kept = Outcome.of(now.under(scenario.with_settings(crash_proof(scenario))), "Recommended")
        note = explanation.crash_note(scenario, kept.preset)
        lead = "Keep your other settings" if note else "Keep your settings"
        said = f"{note} {lead}: {reason}, there is nothing to search for.".strip()
        return Recommendation(current, [kept], said, "", 0)

    least, replays = _least_max_tokens(now), replays or Replays()
    found = _search(_Adviser(now, least, replays), current, progress, alone)
    present = max_tokens.at_most_as_now(least, now)
    if present == least or not any(_is_worse(pick, current) for pick in found.picks):
        return found
    # More room for answers would cost calls that fit today.
    lower = _search(_Adviser(now, present, replays), current, lambda _: progress(0.99), alone)
    said = f"{lower.explanation} {explanation.SHORT_ANSWERS}"
    return replace(lower, explanation=said)


def _least_max_tokens(now: Analysis) -> dict[str, int]:
    least = max_tokens.least_max_tokens(now)
    return max_tokens.without_more_for_answers(least, now) if now.has_overflowed else least


def under_best_settings(now: Analysis, replays: Replays) -> Analysis:
    """Replay under the recommended settings, with the least max_tokens that cuts no answer."""
    adviser = _Adviser(now, _least_max_tokens(now), replays)
    tuning_sets = filter(None, map(adviser.tuning_set, ROLES))
    trials = [
        search_role(tuning_set, lambda: None, alone=True).recommended for tuning_set in tuning_sets
    ]
    return adviser.under(_with(adviser.untuned, trials), adviser.least)


def _is_worse(pick: Outcome, current: Outcome) -> bool:
    is_higher = (pick.peak_tokens or 0) > (current.peak_tokens or 0)
    return pick.misfits > current.misfits or bool(pick.misfits and is_higher)


def _search(
    adviser: "_Adviser", current: Outcome, progress: Callable[[float], None], alone: bool
) -> Recommendation:
    now, scenario = adviser.now, adviser.now.scenario
    tuning_sets = [tuning_set for role in ROLES if (tuning_set := adviser.tuning_set(role))]
    done = count()

    def tick() -> None:
        progress(min(0.99, next(done) / (MOST_TRIALS * len(tuning_sets))))

    found = [search_role(tuning_set, tick, alone) for tuning_set in tuning_sets]
    choices = {
        "Recommended": [picks.recommended for picks in found],
        "Most history": [picks.most_history for picks in found],
        "Cheapest": [picks.cheapest for picks in found] if alone else _cheapest(found),
    }
    picks = [
        replace(adviser.pick(trials), name=name, note=explanation.safety_note(trials, found))
        for name, trials in choices.items()
    ]
    picks = explanation.with_cost_notes(picks, current)
    picked = adviser.under(picks[0].preset, picks[0].max_tokens)
    said = (
        explanation.gist(picked, now),
        explanation.crash_note(scenario, picks[0].preset),
        explanation.overflow_note(now),
    )
    warning, would_do = "", None
    verdict = verdict_of(picked)
    if verdict.cause == "error":
        warning = headline(verdict, picked)
    elif verdict.state in ("fails", "close") and explanation.is_up_to_the_record(verdict, picked):
        warning = explanation.why_the_record_stands(verdict, picked)
    elif verdict.state == "close" and not picked.misfits:
        warning = headline(verdict, picked)  # the window is tight, and not known to be too small
    elif verdict.state in ("fails", "close") or verdict.cause == "guard":
        leanest = _with(adviser.untuned, [picks.smallest for picks in found])
        would_do = adviser.smallest_window([picks[0].preset, leanest])
        warning = explanation.why_not_green(picked, would_do)
    return Recommendation(
        current=current,
        picks=picks,
        explanation=" ".join(filter(None, said)),
        warning=warning,
        trials=next(done),
        would_do=would_do,
        by_look_backs=any(tuning_set.look_backs for tuning_set in tuning_sets),
    )


class _Adviser:
    """Prepares the search of one deployment, and turns its trials into outcomes.

    The search leaves each answer the least room that it needs. `pick` then gives each slot's
    max_tokens whatever room the settings leave spare.
    """

    def __init__(self, now: Analysis, least: dict[str, int], replays: Replays) -> None:
        self.now, scenario = now, now.scenario
        self.least, self.replays = least, replays
        reserve = scenario.typed.reserve_tokens
        typed = replace(
            scenario.typed,
            reserve_tokens=min(least.values()) if reserve is None else reserve,
        )
        # What fits with no guard spares the operator the question of the release.
        self.lean = replace(scenario.with_max_tokens(self.least), typed=typed, unguarded=True)
        self.untuned = crash_proof(scenario, may_loosen=not now.has_overflowed)
        self.stand_in = longer_run.stand_in_of(now)
        exchanges = (s.requests for flow in now.flows for s in exchange_series(flow, self.lean))
        self.can_be_sure = all(requests.at_risk == requests.misfits for requests in exchanges)
        self._analyses: dict[tuple[object, ...], Analysis] = {}
        self._picks: dict[Preset, Outcome] = {}

    def tuning_set(self, role: Role) -> TuningSet | None:
        def of_role(flow: ParsedFlow) -> list[ParsedChain]:
            return [chain for chain in flow.chains if chain.role == role and chain.history.requests]

        heavier = longer_run.with_longer_summaries(self.lean)
        others = of_role(self.stand_in) if longer_run.is_short_sample(self.now, role) else []
        stand_ins = [LongerChain(self.stand_in, chain, heavier, self.replays) for chain in others]
        chains = [
            ScoredChain(flow, chain, self.lean, self.replays)
            for flow in self.now.flows
            for chain in of_role(flow)
        ]
        may_loosen = not self.now.has_overflowed
        return TuningSet(role, chains, stand_ins, self.can_be_sure, may_loosen) if chains else None

    def pick(self, trials: Sequence[Trial]) -> Outcome:
        preset = _with(self.untuned, trials)
        if preset not in self._picks:
            lean = self.lean.with_settings(preset)
            searched = (scored.longer for trial in trials for scored in trial.tuning_set.chains)
            heavier = longer_run.with_longer_summaries(lean)
            longer = [
                analyse_chain(longer_chain.flow, longer_chain.chain, heavier)
                for longer_chain in searched
            ]
            series = analyse([*self.now.flows, self.stand_in], lean).series + series_of(longer)
            safe = max_tokens.safe_max_tokens(self.now, self.least, [s.requests for s in series])
            self._picks[preset] = self.outcome(preset, safe)
        return self._picks[preset]

    def smallest_window(self, presets: Sequence[Preset]) -> int | None:
        """Find the smallest common window in which one of the presets fits, if any window helps."""
        lean = replace(self.lean, typed=self.now.scenario.typed)

        def is_green(preset: Preset, window: int) -> bool:
            wider = lean.with_settings(preset).on_window(window)
            return verdict_of(self.now.under(wider)).state == "fits"

        least = min(model.window for model in self.now.models if model.window)
        needed = ((self.now.under(lean.with_settings(p)).window_needed or 0, p) for p in presets)
        windows = ((units.common_window(max(tokens, least + 1)), p) for tokens, p in needed)
        return min((window for window, preset in windows if is_green(preset, window)), default=None)

    def under(self, preset: Preset, by_slot: dict[str, int]) -> Analysis:
        key, scenario = (preset, *by_slot.values()), self.now.scenario
        if key not in self._analyses:
            changed = scenario.with_settings(preset).with_max_tokens(by_slot)
            self._analyses[key] = self.now.under(changed)
        return self._analyses[key]

    def outcome(self, preset: Preset, by_slot: dict[str, int]) -> Outcome:
        return replace(Outcome.of(self.under(preset, by_slot)), max_tokens=by_slot)


def _with(preset: Preset, trials: Sequence[Trial]) -> Preset:
    for trial in trials:
        if trial.settings != effective(preset.of(trial.tuning_set.role)):
            preset = preset.with_role(trial.tuning_set.role, trial.settings)
    return preset


def _cheapest(found: list[Picks]) -> Sequence[Trial]:
    """Pick the cheapest trial of each role, such that the flow as a whole keeps half of what it
    does.
    """

    def kept(trials: Iterable[Trial]) -> int:
        return sum(trial.verbatim * trial.tuning_set.calls for trial in trials)

    def keeps_enough(trials: Sequence[Trial]) -> bool:
        return 2 * kept(trials) >= kept(picks.current for picks in found)

    safe = list(product(*((picks.cheapest, picks.recommended) for picks in found)))
    fitting = product(*(picks.frontier for picks in found))
    allowed = [*filter(keeps_enough, safe)] or [*filter(keeps_enough, fitting)] or safe
    return min(allowed, key=lambda trials: total_cost(trial.cost for trial in trials).order)
