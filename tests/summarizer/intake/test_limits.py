import gzip
import io
import lzma

import pytest

from summarizer import limits
from summarizer.deployment import envfile
from summarizer.intake.recognising import Contents
from summarizer.streams import open_text
from tests.harness.data import as_lines, read, say, simple_chain, turn
from tests.support.rows import chain_row, summarizer_row, summary_turn


def lower(monkeypatch, name, most):
    monkeypatch.setattr(limits, name, getattr(limits, name)._replace(most=most))


@pytest.mark.parametrize("depth", [limits.NESTING.most + 1, 100_000])
def test_deep_nesting_is_refused(depth):
    content = b'[{"role": "human", "x": ' + b"[" * depth + b"]" * depth + b"}]"
    with pytest.raises(limits.LimitError, match="nesting"):
        read(content)


def test_a_flood_of_tiny_values_is_refused():
    with pytest.raises(limits.LimitError, match="JSON values"):
        read(b'{"x": [' + b"[]," * 4_000_000 + b"[]]}")


def test_commas_in_text_are_not_values():
    assert read([say("human", "," * 4_000_000)])[0].chains[0].history.size == 4_000_000


def test_a_zip_bomb_is_refused():
    member = gzip.compress(b" " * (32 * limits.MB), 1)
    with pytest.raises(limits.LimitError, match="after unzipping is over the limit of 512 MB"):
        read(member * 17)


def test_xz_has_the_same_limit():
    source = io.BytesIO(lzma.compress(b" " * 3 * limits.MB, preset=0))
    limit = limits.UNZIPPED._replace(most=2 * limits.MB)
    with pytest.raises(limits.LimitError, match="unzipping"), open_text(source, limit) as (_, text):
        text.read()


@pytest.mark.parametrize(
    ("name", "most", "content"),
    [
        ("UPLOAD", 100, [say("human", "x" * 200)]),
        ("RECORD", limits.MB, [say("human", "x" * 3 * limits.MB)]),
        ("TURNS", 2, [say("human", "h"), *[say("ai", "a")] * 3]),
        ("SECTIONS", 2, [say("human", "h"), say("ai", "a")] * 3),
        ("MESSAGES", 2, [say("human", "h")] * 3),
        ("CHAINS", 2, [[say("human", "h")]] * 3),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_limit_on_a_file_holds(monkeypatch, name, most, content):
    assert read(content)
    lower(monkeypatch, name, most)
    with pytest.raises(limits.LimitError, match=getattr(limits, name).what):
        read(content)


def test_summaries_that_double_each_other_are_refused(monkeypatch):
    lower(monkeypatch, "MESSAGES", 2000)
    rows = [summarizer_row(1, "s1", turn("x"))]
    rows += [summarizer_row(n, f"s{n}", summary_turn(f"s{n - 1}") * 2) for n in range(2, 60)]
    with pytest.raises(limits.LimitError):
        read(as_lines([*rows, chain_row(99, [say("human", "h"), *summary_turn("s59")])]))


def test_a_large_env_file_is_refused():
    with pytest.raises(limits.LimitError, match="256 KB"):
        envfile.read(b"#" * (limits.ENV_FILE.most + 1))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("MESSAGES", as_lines([{"messages": simple_chain("a", "b")}] * 9)),
        ("MESSAGES", as_lines([{"type": "coder", "chain": []}] * 21)),
        ("TURNS", as_lines(simple_chain(*"x" * 21))),
    ],
    ids=["messages", "rows", "turns"],
)
def test_a_file_past_a_limit_is_refused_before_its_messages_are_read(monkeypatch, name, content):
    lower(monkeypatch, name, 20)
    monkeypatch.setattr(Contents, "read", lambda *_: pytest.fail("it was read"))
    with pytest.raises(limits.LimitError, match=getattr(limits, name).what):
        read(gzip.compress(content))


def test_the_turns_of_several_chains_and_roles_in_a_text_do_not_add_up(monkeypatch):
    lower(monkeypatch, "TURNS", 5)
    lower(monkeypatch, "MESSAGES", 40)
    chains = [simple_chain(*['{"role": "ai"}' * 9] * 5, human=str(number)) for number in range(3)]
    assert len(read(as_lines(chains))[0].chains) == 3
