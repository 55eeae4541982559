import pytest

from summarizer.analysis.analysis import analyse
from summarizer.chains.messages import parts_of
from summarizer.engine.replay import replay
from summarizer.engine.summaries import human_sources
from summarizer.errors import InputError
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.intake.builtin import sample_flow
from summarizer.tokens.counting import BY_TOKENIZER
from summarizer.tokens.tokenizer import TokenCounter, read_definition
from tests.harness.data import history_of, original, say
from tests.support.analysis import replayed, scenario_of

CHAINS = {
    "sample pentester": lambda: [message.stored() for message in sample_flow().chains[1].messages],
    "primary agent": lambda: original("flow1-primary_agent-task1"),
    "assistant": lambda: original("flow2-assistant"),
}


@pytest.fixture(scope="module")
def counter(tokenizer_file):
    return TokenCounter(read_definition(str(tokenizer_file.parent)))


def counted(messages, counter, **values):
    chain = ParsedChain(
        history_of(messages, tokens=[counter.count(m).tokens for m in messages]), "pentester", "c"
    )
    return analyse(
        [ParsedFlow("f", (chain,), counting=BY_TOKENIZER)], scenario_of(**values)
    ).chains[0]


@pytest.mark.parametrize("make", CHAINS.values(), ids=CHAINS)
def test_each_call_is_within_three_percent_of_tokenizing_it_whole(counter, make):
    messages = make()
    result = counted(messages, counter)
    chain = result.chain

    def check(live):
        positions = [0]
        for section in live.sections:
            positions += human_sources(section.header, chain.history, live.summaries)
            positions += [at for turn in section.turns for at in turn.positions]
        parts = [part for at in positions for part in parts_of(messages[at])]
        whole = "\n".join(part.id + part.type + part.name + part.text for part in parts)
        by_ratio = (live.size - sum(part.size for part in parts) + 16700) / 3.2
        assert result.calls.tokens[live.calls] - by_ratio == pytest.approx(
            counter.tokens_in(whole), rel=0.03
        )

    assert replay(chain.history, result.setup.plan, watch=check).summaries


def test_the_guard_keeps_pentagis_own_estimate(counter):
    messages, values = original("flow2-assistant"), {"window": 20000, "guard": True}
    (by_ratio,) = replayed(ParsedChain(history_of(messages), "pentester", "c"), **values).chains
    by_count = counted(messages, counter, **values)
    assert by_count.replay.compacted == by_ratio.replay.compacted != []
    assert by_count.calls.tokens != by_ratio.calls.tokens


def test_an_image_takes_the_same_tokens_whatever_its_bytes(counter):
    image = {"role": "human", "parts": [{"type": "image_url", "image_url": {"url": "x" * 320}}]}
    assert counted([image, say("ai", "a")], counter, tool_bytes=0).calls.tokens == [1500]


@pytest.mark.parametrize("definition", [b"{}", b"\xff", b"[1"])
@pytest.mark.usefixtures("counter")
def test_a_file_that_is_no_tokenizer_is_refused(definition):
    with pytest.raises(InputError, match="not a tokenizer"):
        TokenCounter(definition)
