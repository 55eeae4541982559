"""Conformance cases: their plans, and the comparison with what PentAGI's own code gave."""

import pytest

from summarizer.engine.replay import Plan, replay
from summarizer.pentagi.settings import Settings, effective


def plan_of(case):
    return Plan(
        effective(Settings(**case["settings"])),
        case["role"] == "assistant",
        case["restore"],
        case["window"],
        case["tool_bytes"],
        case["id_bytes"],
        case["summary_bytes"],
    )


def check_case(case, history):
    calls = []
    result = replay(
        history, plan_of(case), watch=lambda chain: calls.append([s.size for s in chain.sections])
    )
    expected = dict(case["expected"])
    prompt_bytes = expected.pop("prompt_bytes")
    assert expected == {
        "calls": calls,
        "compacted": result.compacted,
        "overflow": result.overflow,
        "final": result.final,
        "summaries": len(result.summaries),
    }, case["id"]
    if prompt_bytes is not None:
        ours = sum(summary.prompt_size for summary in result.summaries)
        assert ours == pytest.approx(prompt_bytes, rel=0.03), case["id"]
