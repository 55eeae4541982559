from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from summarizer.analysis.facts import Memory, facts_in, facts_in_message
from summarizer.engine.replay import Plan, replay
from summarizer.engine.summaries import Text
from summarizer.pentagi.settings import Settings
from tests.harness.data import history_of, simple_chain


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("Up: 192.0.2.10.", {"address 192.0.2.10"}),
        ("at 2001:db8::1, 12:30:45", {"address 2001:db8::1"}),
        ("Shop.Example.com, not config.php", {"host shop.example.com"}),
        ("22/tcp open, and port 8080", {"port 22", "port 8080"}),
        (
            "(https://a.test:8443/x?y=1).",
            {"URL https://a.test:8443/x?y=1", "host a.test", "port 8443"},
        ),
        ("read /etc/passwd. and/or C:\\data\\app", {"path /etc/passwd", "path C:\\data\\app"}),
        ("OpenSSH 9.2p1, nginx/1.22.1, v2.4", {"version 9.2p1", "version 1.22.1", "version 2.4"}),
        ("cve-2021-44228", {"CVE CVE-2021-44228"}),
        ('{"input": "ls\\n/var/log"}', {"path /var/log"}),
        ("took 1.5 s, </content>, 999.1.1.1", set()),
    ],
)
def test_facts_are_found_by_their_shape(text, facts):
    assert facts_in(text) == facts


def memory(words):
    messages = simple_chain("22/tcp 80/tcp 443/tcp " + "x" * 600, "80/tcp", "", human="192.0.2.1")
    history = history_of(messages)
    plan = Plan(Settings(max_bp_bytes=500), False, False, None, 0, 29, 10)
    result = replay(history, plan, lambda *_: Text(10, words))
    return Memory(history, result.summaries, [facts_in_message(each) for each in messages])


def test_a_simulated_summary_holds_nothing():
    assert memory(None).recall() == ([1, 4, 4], [1, 4, 2])


def test_a_real_summary_keeps_what_it_names_and_gets_no_credit_for_inventions():
    real = memory("Open: port 22, and port 9999.")
    assert real.recall() == ([1, 4, 4], [1, 4, 3])
    assert real.dropped_by(0) == ["port 443", "port 80"]


@given(
    st.lists(
        st.sampled_from(
            [*" \n:.\\", "\\n", "\\/", "port", "Version", "80", "1.2", "/etc/passwd", "a.test"]
        ),
        max_size=30,
    ).map("".join)
)
@example("on port 80, Port: 81, version 1.2 and Version:\\n1.3")
def test_reading_a_text_in_pieces_finds_the_same_facts(text):
    whole = facts_in(text)
    with patch("summarizer.analysis.facts._PIECE", 1):
        assert facts_in(text) == whole
