from collections.abc import Iterator
from dataclasses import replace
from random import Random

from bench.timing import Measurement
from harness.hard_histories import highest_call
from summarizer.analysis.guarantee import Premises, largest_call
from summarizer.assumptions import ID_BYTES, SUMMARY_BYTES
from summarizer.catalogue import AGENTS
from summarizer.limits import KB
from summarizer.settings import DEFAULT_PRESET, Settings

_HISTORIES = 1000
_TIGHT = Settings(last_sec_bytes=12 * KB, max_qa_sections=2, max_qa_bytes=16 * KB)


def measure() -> Iterator[Measurement]:
    for agent in (AGENTS[name] for name in ("pentester", "generator", "assistant")):
        premises = Premises(
            turn=16 * KB,
            system=agent.system_prompt_bytes,
            request=4 * KB,
            all_requests=16 * KB,
            summary=SUMMARY_BYTES,
            carried=KB,
            id_bytes=ID_BYTES,
            restored=agent.restored,
            assistant=agent.role == "assistant",
        )
        cases = {"defaults": DEFAULT_PRESET.of(agent.role), "tight": _TIGHT}
        if agent.restored:
            cases["tight, requests summarized"] = replace(_TIGHT, sum_human_in_qa=True)
        for name, settings in cases.items():
            random, bound = Random(0), largest_call(settings, premises)
            reached = max(highest_call(settings, premises, random) for _ in range(_HISTORIES))
            yield Measurement(
                f"The {agent.name}'s largest call: {name}",
                f"{bound:,} bytes",
                f"{reached:,} bytes, {reached / bound:.1%}",
            )
