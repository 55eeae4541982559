"""The decision that an operator has: stay and tune, serve a larger window, or use another model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from summarizer import units
from summarizer.advice.chain_scores import Replays
from summarizer.advice.recommend import recommend
from summarizer.advice.recommendation import STAY, Option, Outcome, Recommendation, WindowRow
from summarizer.advice.windows import COMMON, best_on_window, row_of, window_table
from summarizer.analysis.analysis import Analysis, analyse
from summarizer.analysis.headline import brief
from summarizer.analysis.look_backs import ENOUGH_LOOK_BACKS
from summarizer.analysis.verdict import verdict_of
from summarizer.deployment.models import is_hosted
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedFlow

_WORTH_IT = 1.25  # another option has to keep this many times what staying keeps
_FIRST_SHARE, _WINDOWS_SHARE = 0.3, 0.5  # of the time, for the progress that is reported


def advise(
    flows: Sequence[ParsedFlow],
    scenario: Scenario,
    models: Sequence[str] = (),
    progress: Callable[[float], None] = lambda _share: None,
    *,
    with_table: bool = False,
) -> Recommendation:
    """Search the present deployment, larger windows and each of `models`, and mark one option.

    `progress` may raise to stop the search. The table of all common windows takes as long again,
    so it is made only on request.
    """
    replays, now = Replays(), analyse(flows, scenario)

    def searched(tried: Scenario, report: Callable[[float], None]) -> Recommendation:
        return recommend(flows, tried, report, alone=True, replays=replays)

    def nearly_done(_share: float) -> None:
        progress(_FIRST_SHARE + _WINDOWS_SHARE)

    found = searched(scenario, lambda share: progress(share * _FIRST_SHARE))
    if not found.trials:
        return found
    stay = _measured(Option(STAY, f"Stay on {now.target}, and tune", found.picks[0]), now)
    options, table = [stay], []

    def larger_windows() -> Iterator[WindowRow]:
        present = min(model.window or 0 for model in now.models)
        windows = sorted(size for size in {*COMMON, found.would_do or 0} if size > present)
        for done, window in enumerate(windows):
            progress(_FIRST_SHARE + done / len(windows) * _WINDOWS_SHARE)
            yield row_of(best_on_window(now, window, replays), window, now)

    if not any(map(is_hosted, now.models)):
        if window := _window_worth_having(larger_windows(), stay, now):
            pick = searched(scenario.on_window(window), nearly_done).picks[0]
            title = f"Serve a window of {units.window(window)}"
            options.append(_measured(Option("window", title, pick, window=window), now))
        if with_table:
            table = window_table(flows, scenario, nearly_done, replays, also=found.would_do)
    for number, model in enumerate(models, 1):
        pick = searched(scenario.on_model(model), nearly_done).picks[0]
        options.append(
            _measured(Option(f"model-{number}", f"Move to {model}", pick, model=model), now)
        )
    return replace(found, options=_with_one_marked(options, now), table=table)


def _measured(option: Option, now: Analysis) -> Option:
    """Fill in the option's verdict and figures."""
    judged = now.under(option.applied_to(now.scenario))
    verdict = verdict_of(judged)
    outcome = replace(Outcome.of(judged), max_tokens=option.outcome.max_tokens)
    said = brief(verdict, judged)
    return replace(option, outcome=outcome, state=verdict.state, tone=verdict.tone, verdict=said)


def _kept(outcome: Outcome | WindowRow | Analysis, now: Analysis) -> int:
    """Measure what the agents keep: in look-backs if there are enough, or else in bytes."""
    if now.look_backs.total < ENOUGH_LOOK_BACKS:
        return outcome.verbatim
    return (outcome.look_backs_kept if isinstance(outcome, Analysis) else outcome.look_backs) or 0


def _window_worth_having(larger: Iterable[WindowRow], stay: Option, now: Analysis) -> int | None:
    """Find the smallest larger window that fits, and keeps clearly more than staying does.

    One that also keeps all that the agents have today comes first, and ends the search.
    """
    staying, fitting, richer = _kept(stay.outcome, now), [], []
    for row in larger:
        # Past its trained length, a model may not work at all, so that is never our advice.
        if row.state != "fits" or row.caveat:
            continue
        fitting.append(row.window)
        if (kept := _kept(row, now)) > staying and kept >= _WORTH_IT * staying:
            if kept >= _kept(now.unchanged, now):
                return row.window
            richer.append(row.window)
    return min(richer or ([] if stay.state == "fits" else fitting), default=None)


def _with_one_marked(options: list[Option], now: Analysis) -> list[Option]:
    """Mark staying, unless that does not fit, or takes much that another option would keep."""
    stay, *others = options
    fitting = [option for option in others if option.state == "fits"]
    staying = _kept(stay.outcome, now)
    richer = [option for option in fitting if _kept(option.outcome, now) >= _WORTH_IT * staying]
    if stay.state != "fits" and fitting:
        best = fitting[0]
        reason = f"Staying is not sure to fit, even with the best settings. This is. {_price(best)}"
    elif richer and staying < _kept(now.unchanged, now):
        best = richer[0]
        reason = (
            f"Staying makes the agents forget more: they keep {_spelled(stay.outcome, now)}, "
            f"against {_spelled(best.outcome, now)} here. {_price(best)}"
        )
    elif stay.state == "fits":
        best, reason = stay, "It fits with no change of model or server."
    else:
        best, reason = stay, "No option is sure to fit, and this one needs the least change."
    return [replace(option, reason=reason) if option is best else option for option in options]


def _spelled(outcome: Outcome, now: Analysis) -> str:
    if now.look_backs.total < ENOUGH_LOOK_BACKS:
        return f"{units.size(outcome.verbatim)} of history word for word"
    return f"{outcome.look_backs or 0:,} of {now.look_backs.total:,} look-backs"


def _price(option: Option) -> str:
    """Say what an option takes that its figures do not show."""
    if option.window:
        return "Your server needs the memory for it, and your model has to support that length."
    return "Your chains, and any secrets in them, then go to that model's server."


def option_rows(options: Sequence[Option], now: Analysis) -> list[tuple[str, list[str]]]:
    """Lay the options side by side, after today's deployment: a label, and a cell for each."""
    outcomes = [Outcome.of(now), *(option.outcome for option in options)]
    total = now.look_backs.total
    rows = {
        "Verdict": [brief(verdict_of(now), now), *(option.verdict for option in options)],
        "Look-backs kept": [f"{o.look_backs or 0:,} of {total:,}" for o in outcomes if total],
        "Kept word for word": [units.size(outcome.verbatim) for outcome in outcomes],
        "Summarizer calls": [f"{outcome.summaries:,}" for outcome in outcomes],
        "Cost, about": [_cost(outcome) for outcome in outcomes],
    }
    return [(label, cells) for label, cells in rows.items() if cells]


def _cost(outcome: Outcome) -> str:
    return str(outcome.cost) if outcome.cost.dollars is not None else f"no price; {outcome.cost}"
