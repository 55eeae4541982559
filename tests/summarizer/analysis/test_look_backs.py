import json
from dataclasses import replace

import pytest

from summarizer.analysis.analysis import analyse
from summarizer.analysis.findings import find
from summarizer.analysis.look_backs import lost_look_backs, survived
from summarizer.engine.replay import replay
from summarizer.intake.parsing import parse_flow
from summarizer.text.literals import literals_in
from tests.harness.data import as_lines, read, say, simple_chain, turn
from tests.support.analysis import flows_in, recorded, scenario_of
from tests.support.rows import chain_row, summarizer_row, summary_turn

LARGE = " word" * 4000  # a result that is summarized once it is not the newest


def using(text, result="ok", **more):
    return turn(result, arguments=json.dumps({"input": text, **more}))


def analysed(content, **values):
    return analyse([parse_flow(flow) for flow in read(content)], scenario_of(**values))


@pytest.mark.parametrize(("size", "expected"), [(131072, (9, 9, 0)), (12000, (9, 5, 2))])
def test_the_case(size, expected):
    analysis = analyse(flows_in("cases/look-backs.jsonl"), scenario_of(LAST_SEC_BYTES=size))
    assert analysis.look_backs == expected


@pytest.mark.parametrize(
    "text",
    [
        "10.0.3.7",
        "8443",
        "/var/www/html",
        "https://a.example/x",
        "5f4dcc3b5aa765d6",
        "svc_backup",
        "db.lab.internal",
        "Summer2024x",
    ],
)
def test_a_literal(text):
    assert text.encode() in literals_in(f"See ({text}).".encode())


@pytest.mark.parametrize(
    "text",
    [
        "password",
        "22",
        "2026",
        "10000",
        "and/or",
        "e.g.",
        "300ms",
        "base64",
        "/dev/null",
        "Nothing",
    ],
)
def test_noise(text):
    assert literals_in(f"See {text} now.".encode()) == set()


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (simple_chain("at 10.0.0.7" + LARGE) + using("ping 10.0.0.7"), (1, 1, 0)),
        (simple_chain("at 10.0.0.7" + LARGE, "b") + using("curl 10.0.0.7:80/"), (1, 0, 0)),
        (simple_chain("at 10.0.0.7" + LARGE, "10.0.0.7.") + using("ping 10.0.0.7"), (1, 1, 0)),
        (simple_chain("10.0.0.7", "10.0.0.7" + LARGE, "c") + using("10.0.0.7"), (1, 1, 0)),
        (simple_chain("10.0.0.7", human="Scan 10.0.0.7") + using("10.0.0.7"), (0, 0, 0)),
        (simple_chain("10.0.0.7", system="Not 10.0.0.7") + using("10.0.0.7"), (0, 0, 0)),
        (simple_chain() + using("10.0.0.7", "10.0.0.7") + using("nmap 10.0.0.7"), (0, 0, 0)),
        (simple_chain("10.0.0.77") + using("10.0.0.7"), (0, 0, 0)),
        (
            [
                *simple_chain("10.0.0.7"),
                say("human", "Try 10.0.0.7"),
                *using("a"),
                *using("10.0.0.7"),
            ],
            (1, 1, 0),
        ),
        (
            simple_chain()
            + using("ls", LARGE, message="a")
            + using("pwd")
            + using("ls", message="b"),
            (0, 0, 1),
        ),
        (simple_chain() + using("ls", LARGE) + using("ls") + using("ls"), (0, 0, 0)),
    ],
    ids=[
        "newest",
        "summarized",
        "again",
        "earlier",
        "task",
        "prompt",
        "own",
        "longer",
        "asked",
        "repeat",
        "polling",
    ],
)
def test_what_counts_and_what_is_kept(messages, expected):
    assert analysed(messages).look_backs == expected


@pytest.mark.parametrize(
    ("summary", "expected"), [("It is at 10.0.0.7.", True), ("A host.", False)]
)
def test_a_real_summary_tells_whether_the_literal_survived(summary, expected):
    chain = [*simple_chain(), *summary_turn(summary), *turn("b"), *using("ping 10.0.0.7")]
    rows = [chain_row(1, chain), summarizer_row(2, summary, turn("at 10.0.0.7" + LARGE))]
    (result,) = analysed(as_lines(rows)).chains
    lost = lost_look_backs(result.chain, result.replay)
    assert survived(result.chain, result.replay, lost) == [expected]


def test_it_equals_a_look_at_the_chain_before_each_call():
    for result in analyse(recorded("tight"), scenario_of()).chains:
        views = []

        def watch(live, views=views):
            views.append({t.first for s in live.sections for t in s.turns if not t.condensed})

        replay(result.chain.history, replace(result.setup.plan, next_call=False), watch=watch)
        trails = [trail for trail in result.chain.needs.literals if not trail.requests]
        lost = {(u, t.mark) for t in trails for u in t.uses if views[u].isdisjoint(t.holders)}
        marks = {trail.mark for trail in trails}
        found = lost_look_backs(result.chain, result.replay)
        assert {(loss.turn, loss.mark) for loss in found if loss.mark in marks} == lost


def test_an_agent_that_needs_more_history_is_told_the_window_that_gives_it():
    flows = flows_in("cases/look-backs.jsonl")
    findings = [
        group[0]
        for group in find(analyse(flows, scenario_of(LAST_SEC_BYTES=12000, max_tokens__all=4096)))
    ]
    advice = next(finding.advice for finding in findings if "more history" in finding.title)
    size, window = advice.partition("=")[2].split()[0], advice.split()[-1].rstrip(".")
    after = analyse(flows, scenario_of(LAST_SEC_BYTES=size, window=window, max_tokens__all=4096))
    assert (after.look_backs.kept, after.misfits, after.close_calls) == (9, 0, 0)
