"""What `replay --json` prints. The keys are public, and described in docs/api.md."""

from msgspec import Struct, json

from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.cost import Cost
from summarizer.analysis.report import Report
from summarizer.analysis.totals import Totals, of_chain
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.sources import DEFAULT
from summarizer.engine.replay import replay
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.settings import BY_NAME

_OF_A_FAILURE = ("kind", "window", "max_tokens", "tokens")


class _CostJson(Struct):
    tokens: int
    dollars: float | None


class _Measured(Struct):
    summaries: int
    verbatim: int
    peak_tokens: int
    least_headroom: int | None
    share_condensed: float
    cost: _CostJson
    total_cost: _CostJson
    window_needed: int | None
    look_backs: dict[str, int]
    repeats: int


class _CallJson(Struct):
    sections: list[int]
    tokens: int
    compacted: bool
    overflow: bool
    fits: bool | None


class _AssumptionsJson(Struct):
    summary_bytes: int
    bytes_per_token: float
    reserve_tokens: int
    tool_bytes: int
    id_bytes: int
    restore: bool
    cache_hits: float
    tokens: str
    token_error: float
    reasoning_sent_back: bool


class _ChainJson(_Measured):
    flow_id: int | None
    type: str
    task_id: int | None
    turns: int
    sections: int
    bytes: int
    lower_bound: bool
    assumptions: _AssumptionsJson
    calls: list[_CallJson]
    next_call: _CallJson | None
    final: list[int]
    deployment: dict[str, object]
    sources: dict[str, object]
    failure: dict[str, object] | None


class _ExchangesJson(Struct):
    calls: int
    peak_tokens: int
    fits: bool | None


class _ReportJson(_Measured):
    verdict: str
    state: str
    so_far: bool
    fits: bool | None
    crashes: bool
    safe_max_tokens: dict[str, int]
    exchanges: _ExchangesJson
    chains: list[_ChainJson]


def report_json(report: Report) -> str:
    analysis = report.analysis
    exchanges = Totals([each for each in analysis.series if each.is_exchange], [])
    has_window = analysis.least_headroom is not None
    printed = _ReportJson(
        *_measured(analysis),
        verdict=report.headline,
        state=report.verdict.state,
        so_far=report.verdict.so_far,
        fits=analysis.fits,
        crashes=analysis.crashes,
        safe_max_tokens={
            row.sender: safe
            for row in report.agents
            if row.totals.chains and (safe := row.totals.safe_max_tokens) is not None
        },
        exchanges=_ExchangesJson(
            exchanges.single_exchanges,
            exchanges.peak_tokens,
            exchanges.fits if exchanges.series else has_window or None,
        ),
        chains=[_chain(each, analysis.scenario) for each in analysis.chains],
    )
    return json.format(json.encode(printed), indent=0).decode()


def _measured(
    totals: Totals,
) -> tuple[int, int, int, int | None, float, _CostJson, _CostJson, int | None, dict[str, int], int]:
    return (
        totals.summaries,
        totals.verbatim,
        totals.peak_tokens,
        totals.least_headroom,
        round(totals.share_condensed, 4),
        _cost(totals.cost),
        _cost(totals.total_cost),
        totals.window_needed,
        {"total": totals.look_backs.total, "kept": totals.look_backs.kept},
        totals.repeats,
    )


def _cost(cost: Cost) -> _CostJson:
    return _CostJson(cost.tokens, cost.dollars)


def _chain(result: ChainResult, scenario: Scenario) -> _ChainJson:
    chain, history, (plan, serving, _) = result.chain, result.chain.history, result.setup
    calls, failure = _calls(result), chain.log.failure
    return _ChainJson(
        *_measured(of_chain(result)),
        flow_id=result.flow.pentagi_id,
        type=chain.agent,
        task_id=chain.task_id,
        turns=len(history.turns),
        sections=len(history.sections),
        bytes=history.size,
        lower_bound=bool(chain.gaps),
        assumptions=_AssumptionsJson(
            plan.summary_bytes,
            scenario.bytes_per_token(result.flow, serving.model),
            serving.reserve,
            plan.tool_bytes,
            plan.id_bytes,
            plan.restore,
            serving.cache_hits,
            serving.estimator.source,
            result.calls.error,
            serving.reasoning.is_sent,
        ),
        calls=calls[: result.answered],
        next_call=calls[-1] if history.has_next_call else None,
        final=result.replay.final,
        deployment={
            "model": name_of(serving.model) or None,
            "max_tokens": serving.max_tokens,
            "window": serving.model.window,
            "server": serving.server.key,
            "pentagi": result.release.key,
            "settings": scenario.preset_of(result.flow).values(),
        },
        sources={
            **serving.sources._asdict(),
            "server": serving.sources.server or DEFAULT,
            "pentagi": scenario.release_of(result.flow)[1] or DEFAULT,
            "settings": {name: scenario.source_of(name, result.flow) for name in BY_NAME},
        },
        failure={key: getattr(failure, key) for key in _OF_A_FAILURE} if failure else None,
    )


def _calls(result: ChainResult) -> list[_CallJson]:
    sections: list[list[int]] = []
    replay(
        result.chain.history,
        result.setup.plan,
        watch=lambda live: sections.append([each.size for each in live.sections]),
    )
    compacted, overflow = set(result.replay.compacted), set(result.replay.overflow)
    misfits, is_judged = set(result.calls.misfits), result.setup.serving.room is not None
    return [
        _CallJson(
            sizes,
            result.calls.tokens[call],
            call in compacted,
            call in overflow,
            call not in misfits if is_judged else None,
        )
        for call, sizes in enumerate(sections)
    ]
