import json
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from dashboard.management.commands._files import FilesCommand
from summarizer import units
from summarizer.analysis import verdict
from summarizer.analysis.findings import find
from summarizer.analysis.measures import ChainResult, FlowResult, evaluate
from summarizer.analysis.scenario import Chain, Scenario
from summarizer.engine.replay import replay


class Command(FilesCommand):
    help = "Replay chains through PentAGI's summarizer, and report what fits."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--json", action="store_true", help="print every call, as JSON")
        parser.add_argument("--check", action="store_true", help="exit 1 if a call does not fit")

    def report(self, chains: list[Chain], scenario: Scenario, options: dict[str, Any]) -> None:
        result = evaluate(chains, scenario)
        self.stdout.write(
            json.dumps(_flow(result)) if options["json"] else "\n".join(_text(result))
        )
        if options["check"] and result.least_headroom is None:
            self.stderr.write("warning: with no window, --check has nothing to check")
        if options["check"] and result.misfits:
            sys.exit(1)


def _measures(result: FlowResult | ChainResult) -> dict[str, Any]:
    return {
        "peak_tokens": result.peak_tokens,
        "least_headroom": result.least_headroom,
        "share_condensed": round(result.share_condensed, 4),
        "verbatim": result.verbatim,
        "cost": result.cost._asdict(),
    }


def _flow(result: FlowResult) -> dict[str, Any]:
    return {
        "verdict": verdict.verdict(result),
        "fits": None if result.least_headroom is None else not result.misfits,
        "summaries": result.summaries,
        **_measures(result),
        "safe_max_tokens": {limit.agent: limit.safe for limit in result.max_tokens},
        "chains": [_chain(each) for each in result.chains],
    }


def _chain(result: ChainResult) -> dict[str, Any]:
    chain, history, setup = result.chain, result.chain.history, result.setup
    sections: list[list[int]] = []
    replay(history, setup.plan, watch=lambda live: sections.append([s.size for s in live.sections]))
    compacted, overflow = set(result.replay.compacted), set(result.replay.overflow)
    misfits = set(result.misfits)
    return {
        "flow_id": getattr(chain, "flow_id", None),
        "type": chain.agent,
        "task_id": chain.task_id,
        "turns": len(history.turns),
        "sections": len(history.sections),
        "bytes": history.size,
        "lower_bound": bool(chain.gaps),
        "assumptions": {
            "summary_bytes": setup.plan.summary_bytes,
            "bytes_per_token": setup.bytes_per_token,
            "reserve_tokens": setup.reserve_tokens,
            "tool_bytes": setup.plan.tool_bytes,
            "id_bytes": setup.plan.id_bytes,
            "restore": setup.plan.restore,
        },
        "calls": [
            {
                "sections": sizes,
                "tokens": result.tokens[call],
                "compacted": call in compacted,
                "overflow": call in overflow,
                "fits": None if result.room is None else call not in misfits,
            }
            for call, sizes in enumerate(sections)
        ],
        "final": result.replay.final,
        "summaries": len(result.replay.summaries),
        **_measures(result),
    }


def _text(result: FlowResult) -> Iterator[str]:
    yield verdict.verdict(result)
    yield from filter(None, [verdict.lower_bound(result)])
    yield from map(verdict.max_tokens_advice, result.max_tokens)
    yield ""
    yield from _table(result)
    for finding, *others in find(result):
        more = f", and {len(others)} more" if others else ""
        yield f"\n{finding.title} ({finding.chain.label}, call {finding.call + 1}{more})"
        yield textwrap.indent(textwrap.fill(f"{finding.facts} {finding.advice}", 96), "  ")
    yield "\nTokens are estimates, and rest on these:"
    yield from (f"  {line}" for line in verdict.assumptions_used(result))


def _table(result: FlowResult) -> Iterator[str]:
    rows = [("Chain", "Calls", "Do not fit", "Peak tokens", "Headroom", "Condensed", "Summaries")]
    for each in result.worst_first:
        headroom = each.least_headroom
        rows.append(
            (
                each.chain.label,
                f"{each.calls:,}",
                "-" if headroom is None else f"{len(each.misfits):,}",
                f"{each.peak_tokens:,}",
                "-" if headroom is None else f"{headroom:,}",
                units.percent(each.share_condensed),
                f"{len(each.replay.summaries):,}",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        yield "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
