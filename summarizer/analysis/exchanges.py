"""Measures the recorded single exchanges that are sent whatever the settings say."""

from collections import defaultdict
from math import ceil

from summarizer.analysis.requests import Requests
from summarizer.analysis.totals import Series
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.serving import Serving
from summarizer.flows.parsed import ParsedFlow
from summarizer.record.run_log import Exchange, ModelName
from summarizer.tokens.error import exchange_error

_CUT_MARK = 64  # bytes, at most, that PentAGI puts where it has cut a prompt


def exchange_series(flow: ParsedFlow, scenario: Scenario) -> list[Series]:
    """Group a flow's single exchanges into one series for each kind and model."""
    groups: dict[tuple[str, ModelName, bool], list[Exchange]] = defaultdict(list)
    for exchange in flow.log.exchanges:
        if not exchange.condensed_a_chain:
            groups[exchange.kind, exchange.model, exchange.usage.input > 0].append(exchange)
    return [
        _series(flow, exchanges, scenario.serving(flow, kind, model), scenario)
        for (kind, model, _), exchanges in groups.items()
    ]


def _series(
    flow: ParsedFlow, exchanges: list[Exchange], serving: Serving, scenario: Scenario
) -> Series:
    first, estimator = exchanges[0], serving.estimator
    fit = flow.calibration.models.get(first.model.name)
    is_fitted = (estimator.uncounted or estimator).source == "fitted"
    is_billed = bool(first.usage.input and is_fitted and fit and not fit.cut_prompts)
    is_billed = is_billed and serving.is_as_recorded
    tokens, sizes, limit = [], [], scenario.deployment_of(flow).release.prompt_limit
    for exchange in exchanges:
        count = exchange.usage.input if is_billed else estimator.exchange(exchange)
        size = kept = exchange.system.size + exchange.prompt.size
        if exchange.kind == "summarizer" and exchange.prompt.size > limit + _CUT_MARK:
            kept = exchange.system.size + limit
        tokens.append(ceil(count * kept / size) if size else count)
        sizes.append(kept)
    answers = [
        exchange.usage.output or ceil(estimator.aside(exchange.answer)) for exchange in exchanges
    ]
    error = 0 if is_billed else exchange_error(estimator, exchanges)
    calls = Requests(serving, tokens, sizes, error, answers=answers, answer_error=error)
    return Series(calls, flow, first.kind, None, True)
