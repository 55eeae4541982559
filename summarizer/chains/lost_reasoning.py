"""Estimates the reasoning of turns that were rebuilt from a summarizer's prompt, which has none."""

from collections.abc import Mapping

from summarizer.record.run_log import ChainLog, turns_in
from summarizer.text.counts import TextCounts
from summarizer.text.kinds import usual_tokens

_LEAST_SHARE = 0.3  # of the usual; a bill that leaves less may not count reasoning as output


def lost_reasoning(
    answers: Mapping[int, tuple[TextCounts, TextCounts | None]], log: ChainLog
) -> dict[int, int]:
    """Estimate the tokens of reasoning that each rebuilt turn has lost.

    `answers` has the text and the reasoning of each turn that the model wrote. A turn gets what the
    billed output leaves over, or else as much as the other turns have.
    """
    kept = {at: usual_tokens(thought) for at, (_, thought) in answers.items() if thought}
    spans = (summary.span for summary in log.summaries if kept)
    lost = turns_in(spans).intersection(answers).difference(kept)
    if not lost:
        return {}
    usual = sum(kept.values()) / (len(answers) - len(lost))
    tokens = dict.fromkeys(lost, round(usual))
    for bill in log.bills:
        turns = [at for at in range(bill.first, bill.last + 1) if at in answers]
        if its := lost.intersection(turns):
            stored = sum(usual_tokens(answers[at][0]) + kept.get(at, 0) for at in turns)
            if (per_turn := (bill.usage.output - stored) / len(its)) > _LEAST_SHARE * usual:
                tokens |= dict.fromkeys(its, round(per_turn))
    return tokens
