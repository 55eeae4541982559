"""A summarizer's prompt has no reasoning, so the turns that are rebuilt from one have lost it."""

from collections.abc import Mapping

from summarizer.chains.counts import TextCounts
from summarizer.chains.run_log import ChainLog, turns_in
from summarizer.chains.text_kinds import usual_tokens

_LEAST_SHARE = 0.3  # of the usual; a bill that leaves less may not count reasoning as output


def lost_reasoning(
    answers: Mapping[int, tuple[TextCounts, TextCounts | None]], log: ChainLog
) -> dict[int, int]:
    """In tokens, by turn. `answers` has the text and the reasoning of each that the model wrote.

    It is what the billed output leaves over, or else as much as the other turns have.
    """
    kept = {at: usual_tokens(thought) for at, (_, thought) in answers.items() if thought}
    spans = (each.span for each in log.summaries if kept)
    lost = turns_in(spans).intersection(answers).difference(kept)
    if not lost:
        return {}
    usual = sum(kept.values()) / (len(answers) - len(lost))
    tokens = dict.fromkeys(lost, round(usual))
    for bill in log.bills:
        turns = [at for at in range(bill.first, bill.last + 1) if at in answers]
        if its := lost.intersection(turns):
            stored = sum(usual_tokens(answers[at][0]) + kept.get(at, 0) for at in turns)
            if (each := (bill.usage.output - stored) / len(its)) > _LEAST_SHARE * usual:
                tokens |= dict.fromkeys(its, round(each))
    return tokens
