"""What a server's counts leave in doubt, on a recorded run that has a bill and summaries."""

from summarizer.analysis.analysis import analyse
from summarizer.chains.messages import outline_of
from summarizer.deployment.scenario import Scenario
from summarizer.intake.parsing import parse_flow
from summarizer.tokens.counting import Count, Counting
from summarizer.tokens.estimator import GENERAL, whole
from tests.support.traces import recorded_flow


class PlausibleCounter:
    counting = Counting("server", "Qwen/Qwen3-32B", 5, GENERAL.schema_byte, GENERAL.summary_byte)

    def count(self, stored):
        return Count(whole(GENERAL.text(outline_of(stored).counts)))

    def count_schemas(self, tools):
        return whole(GENERAL.schemas(len(tools)))


def test_only_summaries_stay_in_doubt_and_single_exchanges_keep_their_bill():
    estimated = analyse([parse_flow(recorded_flow())], Scenario())
    counted = analyse([parse_flow(recorded_flow(), counter=PlausibleCounter())], Scenario())
    pairs = [*zip(estimated.chains, counted.chains, strict=True)]
    assert all(after.calls.error < before.calls.error for before, after in pairs)
    unsummarized = [result.calls.error for result in counted.chains if not result.summaries]
    assert 0 < max(unsummarized) < 0.01
    assert max(result.calls.error for result in counted.chains) > max(unsummarized)
    single = [
        [s.requests.tokens for s in side.series if not s.chain] for side in (estimated, counted)
    ]
    assert single[0]
    assert single[0] == single[1]
