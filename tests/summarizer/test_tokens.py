import pytest

from harness.data import history_of, original, say
from summarizer.analysis.measures import evaluate
from summarizer.analysis.scenario import Chain, Scenario
from summarizer.assumptions import Assumptions
from summarizer.builtin import sample_flow
from summarizer.catalogue import with_window
from summarizer.chains.messages import parts_of
from summarizer.engine.replay import replay
from summarizer.engine.summaries import human_sources
from summarizer.errors import InputError
from summarizer.tokens.tokenizer import TokenCounter, read_definition

CHAINS = {
    "sample pentester": lambda: [each.stored() for each in sample_flow().chains[1].messages],
    "primary agent": lambda: original("flow1-primary_agent-task1"),
    "assistant": lambda: original("flow2-assistant"),
}


@pytest.fixture(scope="module")
def counter(tokenizer_file):
    return TokenCounter(read_definition(str(tokenizer_file.parent)))


def counted_chain(messages, counter):
    return Chain(history_of(messages, counts=[*map(counter.count, messages)]), "pentester", "c")


@pytest.mark.parametrize("make", CHAINS.values(), ids=CHAINS)
def test_each_call_is_within_three_percent_of_tokenizing_it_whole(counter, make):
    messages = make()
    chain = counted_chain(messages, counter)
    (result,) = evaluate([chain], Scenario()).chains

    def check(live):
        positions = [0]
        for section in live.sections:
            positions += human_sources(section.header, chain.history, live.summaries)
            positions += [at for turn in section.turns for at in turn.positions]
        parts = [part for at in positions for part in parts_of(messages[at])]
        whole = "\n".join(part.id + part.type + part.name + part.text for part in parts)
        by_ratio = (live.size - sum(part.size for part in parts) + 16700) / 3.2
        assert result.tokens[live.calls] - by_ratio == pytest.approx(
            counter.tokens_in(whole), rel=0.03
        )

    assert replay(chain.history, result.setup.plan, watch=check).summaries


def test_the_guard_keeps_pentagis_own_estimate(counter):
    messages, scenario = original("flow2-assistant"), Scenario(lineup=with_window(20000, True))
    plain = Chain(history_of(messages), "pentester", "c")
    by_ratio, by_count = evaluate([plain, counted_chain(messages, counter)], scenario).chains
    assert by_count.replay.compacted == by_ratio.replay.compacted != []
    assert by_count.tokens != by_ratio.tokens


def test_an_image_goes_by_the_ratio(counter):
    image = {"role": "human", "parts": [{"type": "image_url", "image_url": {"url": "x" * 320}}]}
    chain = counted_chain([image, say("ai", "a")], counter)
    assert evaluate([chain], Scenario(typed=Assumptions(tool_bytes=0))).peak_tokens == 100


@pytest.mark.parametrize("definition", [b"{}", b"\xff", b"[1"])
@pytest.mark.usefixtures("counter")
def test_a_file_that_is_no_tokenizer_is_refused(definition):
    with pytest.raises(InputError, match="not a tokenizer"):
        TokenCounter(definition)
