"""The single exchanges that go with a synthetic chain."""

from collections.abc import Iterator
from random import Random

from summarizer.chains.history import History
from summarizer.engine.summaries import SYSTEM_PROMPT_BYTES
from summarizer.intake.builtin import texts
from summarizer.intake.builtin.chains import SUMMARY_SIZES, Script
from summarizer.pentagi.releases import NEWEST
from summarizer.record.run_log import Exchange
from summarizer.text.counts import count_text

# The advisers' and reflectors' are about the sizes of PentAGI's templates.
_SYSTEM_BYTES = {"summarizer": SYSTEM_PROMPT_BYTES, "adviser": 14500, "reflector": 4600}
_INSTRUCTION_BYTES = 2000  # before a result: the task, the call and the tool's schema
_TURNS_FOR_A_REFLECTOR = 25  # an agent now and then answers without calling a tool


def exchanges_of(script: Script, history: History, seed: int) -> Iterator[Exchange]:
    random = Random(seed)
    host = random.choice(list(texts.HOSTS))

    def exchange(kind: str, prompt: str, answer_sizes: tuple[int, int]) -> Exchange:
        system = texts.filled(texts.rule, random, host, _SYSTEM_BYTES[kind])
        answer = texts.remarks(random, host, answer_sizes)
        counts = [count_text(text.encode()) for text in (system, prompt, answer)]
        return Exchange(kind, counts[0], counts[1], counts[2])

    for result in script.large:
        if result.is_summarized:
            instructions = texts.filled(texts.rule, random, host, _INSTRUCTION_BYTES)
            output = texts.filled(texts.TOOLS[result.kind][2], random, host, result.size)
            prompt = f"{instructions}\n{output}"[: NEWEST.prompt_limit]
            yield exchange("summarizer", prompt, SUMMARY_SIZES)
    for turn in history.turns:
        if "advice" in turn.tools:
            yield exchange("adviser", texts.remarks(random, host, (3000, 16000)), (1500, 5000))
    if script.closing_tool:
        for _ in range(len(history.turns) // _TURNS_FOR_A_REFLECTOR):
            yield exchange("reflector", texts.remarks(random, host, (800, 4000)), (200, 900))
