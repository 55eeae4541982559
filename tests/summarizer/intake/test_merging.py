"""Runs are acted out write by write, with real passes, and seen only now and then."""

import random
from functools import reduce

import pytest

from summarizer import Settings, condense
from summarizer.chains.messages import parts_of
from summarizer.intake.copies.merging import merge
from summarizer.record.run_log import Span
from tests.harness.data import as_lines, read, say, simple_chain, turn
from tests.support.rows import chain_row, summarizer_row, summary_turn

SETTINGS = [
    Settings(),
    Settings(last_sec_bytes=150_000, max_bp_bytes=150_000),
    Settings(preserve_last=False, max_qa_sections=2),
]


def text(name, size):
    return "".join(f"{name} line {n}\n" for n in range(size // 14 + 1))[:size]


def history(seed):
    chance = random.Random(seed)
    messages = [say("system", "s")]
    for section in range(3):
        messages.append(say("human", f"request {section}"))
        for number in range(chance.randint(1, 5)):
            name = f"{section}.{number}"
            sizes = [chance.choice([20, 20, 9000, 30_000, 90_000]) for _ in "ab"]
            arguments = text(f"{name}a", sizes[0] if chance.random() < 0.2 else 20)
            messages += turn(text(name, sizes[1]), call_id=name.rjust(29, "c"), arguments=arguments)
    return messages


def snapshots(messages, settings):
    """The rows after each write."""
    chain, written = messages[:1], []

    def summarize(prompt):
        prompt = "<instructions>\nSUMMARIZATION TASK:" + prompt[34:]
        summary = f"summary {len(written)}"
        exchange = [say("human", prompt), say("ai", summary)]
        written.append(chain_row(len(written) + 2, exchange, "summarizer"))
        return summary

    for message in messages[1:]:
        chain = [*chain, message]
        yield [chain_row(1, chain, usage_in=len(written) + 1), *written]
        if message["role"] != "ai":
            chain = condense(chain, settings, summarize)
            yield [chain_row(1, chain, usage_in=len(written) + 1), *written]


def imported(rows):
    return read(as_lines(rows))[0].chains[0]


def merged(chains):
    return reduce(lambda old, new: merge(old, new).chain, chains)


def texts(chain):
    return [part.text for message in chain.messages for part in parts_of(message.stored())]


@pytest.fixture(scope="module", params=range(6))
def run(request):
    messages = history(request.param)
    settings = SETTINGS[request.param % len(SETTINGS)]
    return read(messages)[0].chains[0], [imported(rows) for rows in snapshots(messages, settings)]


def test_a_run_seen_at_every_write_is_whole(run):
    original, seen = run
    chain = merged(seen)
    assert chain.messages == original.messages
    assert (chain.cut_prompts, chain.lost_messages) == (0, 0)
    assert [(bill.first, bill.last) for bill in chain.log.bills] == [
        (0, len(original.history.turns) - 1)
    ]


@pytest.mark.parametrize("seed", range(4))
def test_a_run_seen_now_and_then_keeps_all_that_was_seen(run, seed):
    original, seen = run
    chance = random.Random(seed)
    some = [item for item in seen[:-1] if chance.random() < 0.15] + seen[-1:]
    if seed % 2:
        chance.shuffle(some)
    chain = merged(some)
    whole = [piece for piece in texts(original) if any(piece in texts(one) for one in some)]
    assert [piece for piece in texts(chain) if piece in whole] == whole
    assert len(chain.history.turns) >= len(seen[-1].history.turns)
    assert chain.history.size >= seen[-1].history.size
    assert chain.cut_prompts or texts(chain) == texts(original)
    assert merge(chain, seen[-1]).chain.messages == chain.messages


def test_the_logs_turns_count_those_that_a_cut_had_lost():
    middle = [message for name in "abcde" for message in turn(text(name, 30_000))]
    start = simple_chain("first")
    early = imported([chain_row(1, [*start, *middle])])
    late = imported(
        [
            chain_row(1, [*start, *summary_turn("s"), *summary_turn("t"), *turn("z")], usage_in=5),
            summarizer_row(2, "s", middle),
            summarizer_row(3, "t", turn("y")),
        ]
    )
    assert (late.cut_prompts, len(late.history.turns)) == (1, 7)
    for chain in (merged([early, late]), merged([late, early])):
        assert [(summary.span, summary.cut) for summary in chain.log.summaries] == [
            (Span(1, 5), False),
            (Span(6, 6), False),
        ]
        assert (chain.log.bills[0].last, chain.cut_prompts, chain.lost_messages) == (7, 0, 0)


def test_a_head_that_a_cut_joined_to_an_unseen_tail_is_not_counted_twice():
    first, second = text("a", 90_000), text("b", 90_000)
    early = imported([chain_row(1, simple_chain(first))])
    rows = [
        chain_row(1, [*simple_chain(), *summary_turn("s"), *turn("c")]),
        summarizer_row(2, "s", [*turn(first), *turn(second)]),
    ]
    chain = merged([early, imported(rows), imported(rows)])
    whole, tail, last = texts(chain)[3::2]
    assert (whole, last, chain.cut_prompts) == (first, "c", 1)
    assert len(tail) > 32_000
    assert second.endswith(tail)


def test_a_summary_with_no_row_stays_only_if_it_may_stand_for_unseen_turns():
    late = imported([chain_row(1, [*simple_chain(), *summary_turn("s"), *turn("c")])])
    for results, expected in (("abc", [False] * 3), ("a", [False, True, False])):
        chain = merged([imported([chain_row(1, simple_chain(*results))]), late])
        assert [turn.condensed for turn in chain.history.turns] == expected


def test_the_users_answer_takes_the_place_of_the_result_of_a_question():
    asked = [*simple_chain(), *turn("waiting for an answer", "ask")]
    answered = [*simple_chain(), *turn("yes", "ask"), *turn("b")]
    chains = [imported([chain_row(1, chain)]) for chain in (asked, answered)]
    assert merged(chains).messages == merged(chains[::-1]).messages == chains[1].messages


def test_turns_that_repeat_are_neither_lost_nor_doubled():
    large = text("x", 100_000)
    early = imported([chain_row(1, simple_chain("a", "a", large))])
    rows = [
        chain_row(1, [*simple_chain("a", "a"), *summary_turn("s"), *turn("a"), *turn(large)]),
        summarizer_row(2, "s", turn(large)),
    ]
    assert texts(merged([early, imported(rows)])) == texts(
        imported([chain_row(1, simple_chain("a", "a", large, "a", large))])
    )


@pytest.mark.parametrize("order", [list, reversed])
def test_of_two_equal_turns_the_one_with_its_reasoning_is_kept(order):
    plain, reasoned = simple_chain("a", "b"), simple_chain("a", "b")
    reasoned[2]["parts"].insert(0, {"type": "text", "text": "", "reasoning": {"content": "why"}})
    copies = [read(as_lines([chain_row(1, chain)]))[0].chains[0] for chain in (plain, reasoned)]
    assert merge(*order(copies)).chain.messages[2].outline.reasoning
