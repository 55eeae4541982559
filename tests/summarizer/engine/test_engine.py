import subprocess
import sys

from hypothesis import given

from summarizer.engine.replay import Plan, replay
from summarizer.engine.summaries import Step
from summarizer.pentagi.settings import Settings
from tests.harness.data import history_of, say, simple_chain, turn
from tests.harness.server import ROOT
from tests.support import strategies


def snapshots(history, plan):
    seen = []
    result = replay(
        history,
        plan,
        watch=lambda chain: seen.append([(s.header, [*s.turns]) for s in chain.sections]),
    )
    return result, seen


@given(strategies.chains, strategies.plans)
def test_the_system_message_and_the_newest_turn_always_survive(messages, plan):
    history = history_of(messages)
    _, seen = snapshots(history, plan)
    for call, sections in zip(history.calls, seen, strict=True):
        assert sections[0][0].system == history.system_size > 0
        if call.turn > history.sections[call.section].turns[0].first:
            assert sections[-1][1][-1] is history.turns[call.turn - 1]


@given(strategies.chains, strategies.plans)
def test_every_turn_is_there_once_itself_or_in_a_summary(messages, plan):
    history = history_of(messages)
    _, seen = snapshots(history, plan)
    for call, sections in zip(history.calls, seen, strict=True):
        turns = [turn for _, its in sections for turn in its]
        assert [n for turn in turns for n in range(turn.first, turn.last + 1)] == [
            *range(call.turn)
        ]


@given(strategies.chains, strategies.plans)
def test_the_bytes_of_each_step_add_up(messages, plan):
    history = history_of(messages)
    result, seen = snapshots(history, plan)
    for index, (call, sections) in enumerate(zip(history.calls, seen, strict=True)):
        removed = sum(summary.removed for summary in result.summaries if summary.call <= index)
        turns = [turn for _, its in sections for turn in its]
        in_chain = sum(header.size for header, _ in sections) + sum(turn.size for turn in turns)
        assert result.sizes[index] == call.size - removed == in_chain
        assert result.verbatim[index] == sum(turn.size for turn in turns if not turn.condensed)
        assert 0 <= result.intact[index] <= result.sizes[index]
    assert sum(result.final) == history.size - sum(summary.removed for summary in result.summaries)


def test_restore_and_compaction_own_what_their_passes_remove():
    history = history_of([*simple_chain("a" * 900), say("human", "next"), *turn("b"), *turn("c")])
    restored = replay(history, Plan(Settings(), False, True, None, 0, 29, 10))
    compacted = replay(history, Plan(None, False, False, 1024 + 100, 0, 29, 10))
    assert [(summary.step, summary.owner) for summary in restored.summaries] == [
        (Step.OLDER, Step.RESTORE)
    ]
    assert [(summary.step, summary.owner) for summary in compacted.summaries] == [
        (Step.OLDER, Step.COMPACTION)
    ]


def test_a_last_call_with_no_result_is_a_fault_only_in_a_finished_chain():
    messages = [say("human", "h"), turn("unused")[0]]
    assert history_of(messages, running=True).size == 1 + 20
    assert history_of(messages).size == 1 + 20 + len("c1terminal") + 42


def test_a_lone_surrogate_counts_as_three_bytes():
    assert history_of([say("human", "a\ud800\0")]).size == 5


def test_the_library_imports_no_django():
    code = (
        "import importlib, pkgutil, sys, summarizer\n"
        "for each in pkgutil.walk_packages(summarizer.__path__, 'summarizer.'):\n"
        "    importlib.import_module(each.name)\n"
        "sys.exit('django' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
