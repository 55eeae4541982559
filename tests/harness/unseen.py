"""Does a recommendation from one assistant chain hold on others of its kind?"""

from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from summarizer.advice.recommend import recommend
from summarizer.analysis.analysis import analyse
from summarizer.chains.assumptions import Assumptions
from summarizer.chains.history import History, build_history
from summarizer.chains.messages import Outline
from summarizer.deployment.changes import Change
from summarizer.deployment.scenario import Scenario
from summarizer.flows.parsed import ParsedChain, ParsedFlow
from summarizer.intake.files import read_files
from tests.harness.data import DATA

_WORSE_BY = 0.02


class UnseenTrial(NamedTuple):
    misfits: float  # these two are shares of all calls
    default_misfits: float
    share_worse: float  # of chains, by more than 2% of their calls
    verbatim_gain: float


def history_in(path: Path) -> History:
    with path.open("rb") as source:
        return read_files([(path.name, source)])[0].chains[0].history


@cache
def _seen() -> History:
    return history_in(DATA / "database/originals/flow2-assistant.json.gz")


def _unseen(seed: int) -> ParsedChain:
    """8 to 22 sections. Each count and size is one of the seen chain's, times a random factor."""
    random, seen = Random(seed), _seen()

    def outline(
        role: str, sizes: list[int], tools: tuple[tuple[str, str, int], ...] = ()
    ) -> Outline:
        size = int(random.choice(sizes) * random.lognormvariate(0, 0.3))
        return Outline(role, size, size, tools, False, None, False)

    outlines = [Outline("system", seen.system_size, 0, (), False, None, False)]
    call = (("id", "terminal", 0),)
    for _ in range(random.randint(8, 22)):
        outlines.append(outline("human", [section.header.human for section in seen.sections]))
        for _ in random.choice(seen.sections).turns[1:]:
            outlines.append(outline("ai", [0], call))
            outlines.append(outline("tool", [p.size for p in seen.turns if p.tools], call))
        outlines.append(outline("ai", [p.size for p in seen.turns if not p.tools]))
    return ParsedChain(build_history(outlines), "assistant", f"unseen {seed}")


def trial_on_unseen_chains(window: int, chains: int) -> UnseenTrial:
    # The unseen chains have sizes and no text, so their tokens go by a ratio.
    defaults = Scenario(
        changes=(Change("window", str(window)), Change("pentagi", "v2.1")),
        typed=Assumptions(bytes_per_token=3.2, reserve_tokens=4096),
    )
    seen = ParsedFlow("seen", (ParsedChain(_seen(), "assistant", "seen"),))
    pick = recommend([seen], defaults).picks[0]
    before = analyse([ParsedFlow("unseen", tuple(map(_unseen, range(chains))))], defaults)
    after = before.under(defaults.with_settings(pick.preset))
    worse = sum(
        len(new.calls.misfits) - len(old.calls.misfits) > _WORSE_BY * len(old.calls)
        for old, new in zip(before.chains, after.chains, strict=True)
    )
    return UnseenTrial(
        after.misfits / after.calls,
        before.misfits / before.calls,
        worse / chains,
        after.verbatim / before.verbatim,
    )
