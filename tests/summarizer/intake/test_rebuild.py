import pytest

from summarizer.chains.messages import MARKER, message, parts_of, text_part
from summarizer.errors import InputError
from summarizer.inference.settings_used.recorded_summaries import ChainRecord, Guess
from summarizer.record.run_log import Bill, ModelName, RecordedSummary, Span, Usage
from tests.harness.data import (
    DATABASE,
    EXPORT,
    INDEX,
    as_lines,
    export_rows,
    json_lines,
    original,
    read,
    say,
    shape,
    shapes,
    turn,
)
from tests.harness.recorded import parsed, recording, true_preset
from tests.support.rows import chain_row, summarizer_row, summary_turn

HUMAN = say("human", "h")


@pytest.fixture(scope="module")
def flows():
    return read(EXPORT.read_bytes())


def rebuilt(flows, name):
    wanted = INDEX[name]
    (flow,) = (flow for flow in flows if flow.flow_id == wanted["flow_id"])
    (chain,) = (
        c for c in flow.chains if (c.agent, c.task_id) == (wanted["type"], wanted["task_id"])
    )
    return chain


def texts(messages):
    return [part.text for message in messages for part in parts_of(message)]


def chain_texts(chain):
    return texts(message.stored() for message in chain.messages)


def only_chain(*rows):
    (flow,) = read(as_lines(rows))
    (chain,) = flow.chains
    return chain


@pytest.mark.parametrize("name", [name for name in INDEX if not INDEX[name]["truncated_prompts"]])
def test_an_uncut_history_comes_back_whole(flows, name):
    chain, wanted = rebuilt(flows, name), INDEX[name]
    assert shape(chain) == (wanted["turns"], wanted["sections"], wanted["bytes"])
    assert chain_texts(chain) == texts(original(name))
    assert chain.cut_prompts == 0


def test_a_cut_history_keeps_every_head_and_tail(flows):
    chain = rebuilt(flows, "flow1-coder-task1")
    assert (shape(chain), chain.cut_prompts) == ((27, 2, 569087), 2)


def test_overlapping_rows_count_once(flows):
    assert [len(flow.chains) for flow in flows] == [4, 1, 1]


def test_the_assumptions_are_measured(flows):
    prompts = [row["chain"] for row in export_rows(3) if row["type"] == "summarizer"]
    sizes = sorted(
        len(c[2]["text"].encode()) for c in prompts if "SUMMARIZATION" in c[1]["text"][:40]
    )
    assert flows[2].measured.summary_bytes == sizes[len(sizes) // 2]
    assert [flow.measured.bytes_per_token for flow in flows] == [3.1] * 3
    assert [flow.measured.id_bytes for flow in flows] == [29, 29, None]


def test_the_history_never_shrinks_while_a_flow_runs():
    rows, sizes = {}, []
    for row in json_lines(DATABASE / "live-writes.jsonl.gz"):
        rows[row["id"]] = row
        sizes += shapes(read(as_lines(rows.values())))
    assert sizes == sorted(sizes)
    assert sizes[-1] == (46, 1, 180507)


def test_a_summary_with_no_row_stays():
    chain = only_chain(chain_row(1, [HUMAN, *summary_turn("lost"), *turn("kept")]))
    assert [turn.condensed for turn in chain.history.turns] == [True, False]


def test_a_summary_is_matched_across_tasks_but_not_across_flows():
    stored = chain_row(5, [HUMAN, *summary_turn("s")])
    assert "old" in chain_texts(only_chain(summarizer_row(1, "s", turn("old"), task_id=9), stored))
    assert "old" not in chain_texts(
        only_chain(summarizer_row(1, "s", turn("old"), flow_id=2), stored)
    )


def test_a_summary_that_quotes_itself_ends():
    chain = only_chain(
        summarizer_row(1, "s", [*summary_turn("s"), *turn("x")]),
        chain_row(2, [HUMAN, *summary_turn("s")]),
    )
    assert [turn.condensed for turn in chain.history.turns] == [True, False]


def test_summaries_nest_deeper_than_python_recurses():
    rows = [summarizer_row(0, "s0", turn("0"))]
    rows += [
        summarizer_row(n, f"s{n}", summary_turn(f"s{n - 1}") + turn(str(n))) for n in range(1, 1500)
    ]
    chain = only_chain(*rows, chain_row(2000, [HUMAN, *summary_turn("s1499")]))
    assert len(chain.history.calls) == 1500


def test_a_merged_header_gives_back_its_exact_parts():
    merged = message("human", map(text_part, ["a", "b", "c"]))
    chain = only_chain(
        summarizer_row(1, "s", [say("ai", "one"), say("ai", "two")], humans=["a\nb", "c"]),
        chain_row(2, [merged, say("ai", MARKER + "s"), say("human", "d")]),
    )
    assert chain_texts(chain) == ["a", "b", "one", "c", "two", "d"]


def test_a_caller_with_no_task_continues_the_newest_row_of_any_task():
    chain = only_chain(
        chain_row(1, [HUMAN, *turn("a")]),
        summarizer_row(2, "s", turn("a")),
        chain_row(3, [HUMAN, *summary_turn("s"), say("human", "next"), *turn("b")], task_id=None),
    )
    assert len(chain.history.calls) == 2


def test_each_generator_row_is_a_history_of_its_own():
    (flow,) = read(as_lines(chain_row(n, [HUMAN, *turn("a")], "generator") for n in (1, 2)))
    assert len(flow.chains) == 2


def test_what_a_new_assistant_inherits_is_not_counted_again():
    second = [HUMAN, *summary_turn("s"), say("human", "next"), say("ai", "new")]
    rows = [
        chain_row(1, [HUMAN, *turn("a"), say("ai", "old")], "assistant", None),
        summarizer_row(2, "s", [*turn("a"), say("ai", "old")]),
        chain_row(3, second, "assistant", None),
    ]
    (flow,) = read(as_lines(rows))
    assert [(len(c.history.calls), c.inherited) for c in flow.chains] == [(2, 0), (1, 1)]


def test_each_row_of_a_restored_chain_pays_for_its_own_turns():
    first = [say("system", "old"), HUMAN, *turn("a"), *turn("b")]
    second = [say("system", "newer"), HUMAN, *summary_turn("sum"), say("human", "next"), *turn("c")]
    chain = only_chain(
        chain_row(1, first, usage_in=100, usage_cost_in="0,25", model="small"),
        summarizer_row(2, "sum", [*turn("a"), *turn("b")]),
        chain_row(3, second, usage_in=70, usage_cache_in=30, model="large"),
    )
    assert chain.log.bills == (
        Bill(0, 1, Usage(100, input_dollars=0.25), ModelName(name="small")),
        Bill(2, 2, Usage(70, cache_read=30), ModelName(name="large")),
    )
    assert chain.log.summaries == (RecordedSummary(Span(0, 1), 3, marks=()),)
    assert (chain.log.model.name, chain.log.system_sizes) == ("large", ((0, 3), (2, 5)))


def test_a_cost_that_is_no_amount_is_named():
    with pytest.raises(InputError, match="“usage_cost_in” must be an amount"):
        only_chain(chain_row(1, [HUMAN], usage_cost_in="1.234,5"))


def test_the_recorded_summaries_are_those_that_a_replay_makes():
    flow = recording("defaults")
    for chain in parsed("defaults").chains:
        made = ChainRecord(chain).replay(Guess(true_preset("defaults").of(chain.role))).summaries
        assert [summary.span for summary in made] == [
            summary.span for summary in chain.log.summaries
        ]
    condensing = sum(exchange.condensed_a_chain for exchange in flow.log.exchanges)
    assert condensing == sum(len(chain.log.summaries) for chain in flow.chains)
    assert any(summary.span.of_requests for chain in flow.chains for summary in chain.log.summaries)


def test_a_summary_that_replaced_nothing_stays_a_single_exchange():
    rows = [summarizer_row(1, "unused", turn("x")), chain_row(2, [HUMAN, *turn("a")])]
    (flow,) = read(as_lines(rows))
    assert [(exchange.kind, exchange.condensed_a_chain) for exchange in flow.log.exchanges] == [
        ("summarizer", False)
    ]


@pytest.mark.parametrize("window", [2048, 4096, 8192])
def test_prompts_that_ollama_cut_do_not_raise_the_ratio(window):
    rows = [row | {"usage_in": min(window, row["usage_in"])} for row in export_rows(1)]
    assert read(as_lines(rows))[0].measured.bytes_per_token == 3.1
