"""What `replay --json` prints. The keys are public, and described in docs/api.md."""

from msgspec import json

from summarizer.analysis.baseline import Comparison
from summarizer.analysis.chain_result import ChainResult
from summarizer.analysis.report import Report
from summarizer.analysis.totals import Totals, of_chain
from summarizer.analysis.verdict import verdict_of
from summarizer.chains.messages import Json
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.serving import bytes_per_token_of
from summarizer.deployment.sources import DEFAULT
from summarizer.engine.replay import replay
from summarizer.pentagi.model_names import name_of
from summarizer.pentagi.settings import BY_NAME

_OF_A_FAILURE = (
    "kind",
    "window",
    "max_tokens",
    "tokens",
    "input_limit",
    "output_limit",
    "cause",
    "text",
)


def report_json(report: Report, comparison: Comparison | None = None) -> str:
    analysis = report.analysis
    exchanges = Totals([series for series in analysis.series if series.is_exchange], [])
    has_window = analysis.least_headroom is not None
    safe = {name: its.safe_max_tokens for name, its in analysis.by_sender.items() if its.chains}
    printed = _measures(analysis) | {
        "verdict": report.headline,
        "state": report.verdict.state,
        "so_far": report.verdict.so_far,
        "fits": analysis.fits,
        "crashes": analysis.crashes,
        "safe_max_tokens": {name: tokens for name, tokens in safe.items() if tokens is not None},
        "exchanges": {
            "calls": exchanges.single_exchanges,
            "peak_tokens": exchanges.peak_tokens,
            "fits": exchanges.fits if exchanges.series else has_window or None,
        },
        "chains": [_chain(result, analysis.scenario) for result in analysis.chains],
    }
    if comparison:
        state = verdict_of(comparison.baseline).state
        printed["baseline"] = _measures(comparison.baseline) | {"state": state}
        printed["regressions"] = [*comparison.regressions]
    return json.format(json.encode(printed), indent=0).decode()


def _measures(totals: Totals) -> Json:
    return {
        "summaries": totals.summaries,
        "verbatim": totals.verbatim,
        "peak_tokens": totals.peak_tokens,
        "least_headroom": totals.least_headroom,
        "share_condensed": round(totals.share_condensed, 4),
        "cost": totals.cost._asdict(),
        "total_cost": totals.total_cost._asdict(),
        "window_needed": totals.window_needed,
        "look_backs": {"total": totals.look_backs.total, "kept": totals.look_backs.kept},
        "repeats": totals.repeats,
    }


def _chain(result: ChainResult, scenario: Scenario) -> Json:
    chain, history, (plan, serving, _) = result.chain, result.chain.history, result.setup
    calls, failure = _calls(result), chain.log.failure
    deployment = scenario.deployment_of(result.flow)
    return _measures(of_chain(result)) | {
        "flow_id": result.flow.pentagi_id,
        "type": chain.agent,
        "task_id": chain.task_id,
        "turns": len(history.turns),
        "sections": len(history.sections),
        "bytes": history.size,
        "lower_bound": bool(chain.gaps),
        "assumptions": {
            "summary_bytes": plan.summary_bytes,
            "bytes_per_token": bytes_per_token_of(result.flow, serving.model, scenario.typed),
            "reserve_tokens": serving.reserve,
            "tool_bytes": plan.tool_bytes,
            "id_bytes": plan.id_bytes,
            "restore": plan.restore,
            "cache_hits": serving.cache_hits,
            "tokens": serving.estimator.source,
            "token_error": result.calls.error,
            "reasoning_sent_back": serving.reasoning.is_sent,
        },
        "calls": calls[: result.answered],
        "next_call": calls[-1] if history.has_next_call else None,
        "final": result.replay.final,
        "deployment": {
            "model": name_of(serving.model) or None,
            "max_tokens": serving.max_tokens,
            "window": serving.model.window,
            "server": serving.server.key,
            "pentagi": result.release.key,
            "settings": deployment.settings.values(),
        },
        "sources": {
            **serving.sources._asdict(),
            "server": serving.sources.server or DEFAULT,
            "pentagi": deployment.release_source or DEFAULT,
            "settings": {name: deployment.source_of(name) for name in BY_NAME},
        },
        "failure": {key: getattr(failure, key) for key in _OF_A_FAILURE} if failure else None,
    }


def _calls(result: ChainResult) -> list[Json]:
    sections: list[list[int]] = []
    replay(
        result.chain.history,
        result.setup.plan,
        watch=lambda live: sections.append([section.size for section in live.sections]),
    )
    compacted, overflow = set(result.replay.compacted), set(result.replay.overflow)
    misfits, is_judged = set(result.calls.misfits), result.setup.serving.room is not None
    return [
        {
            "sections": sizes,
            "tokens": result.calls.tokens[call],
            "compacted": call in compacted,
            "overflow": call in overflow,
            "fits": call not in misfits if is_judged else None,
        }
        for call, sizes in enumerate(sections)
    ]
