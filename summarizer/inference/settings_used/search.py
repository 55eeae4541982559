"""Searches for settings with which a replay makes the very summaries that the run made.

A guess is one set of values for the settings. A miss is a summary that only the run made, or only
the guess's replay. The search changes one setting at a time, and keeps what has fewer misses.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import islice, pairwise, product
from math import ceil, log, sqrt
from typing import NamedTuple

from propcache.api import cached_property

from summarizer.flows.parsed import ParsedChain
from summarizer.inference.settings_used.recorded_summaries import Guess, Miss, Shape, most_telling
from summarizer.pentagi.catalogue import MODELS
from summarizer.pentagi.settings import DEFAULT_PRESET, Role, Settings, with_value

GUARD = "guard_window"
# In an order in which each depends only on those before it.
SHAPES = {
    "keep_qa_sections": (Shape.SECTION,),
    "max_bp_bytes": (Shape.TURN,),
    "last_sec_bytes": (Shape.START_OF_SECTION,),
    "max_qa_bytes": (Shape.SECTIONS,),
    "max_qa_sections": (Shape.SECTIONS,),
}
# A rebuilt history is a little off: call ids, old system prompts and reasoning are not recorded.
_DRIFTING = ("max_bp_bytes", "last_sec_bytes", "max_qa_bytes")
_SLACK, _SLACK_WITH_MISSES = 0.02, 0.05
_TURNS_COMPARED = 800
_GUESSES = 40  # for one setting
_PATIENCE = 60_000  # turns replayed, after which a search settles for what it has
_SMALLEST_SIZE = 256
ROUND_STEPS = (65536, 16384, 8192, 10000, 4096, 5000, 2048, 1024, 1000, 256, 100, 10)
_USUAL_WINDOWS = (*(k * 1024 for k in (8, 16, 24, 32, 40, 48, 64, 96, 128, 256)), 128000, 200000)
_SCHEMA_DOUBT = 1500  # in tokens; the guard subtracts schemas whose size rows do not record
# These two are misses for each summary. One that is out of place is two misses.
_MISSES_EXPLAINED = 0.3
_MISSES_BY_CHANCE = 0.1


class Agreement(NamedTuple):
    """How one guess's replay compares with the run."""

    misses: list[Miss]
    course: int  # equal when two guesses made the same summaries at the same calls

    def distance(self, shapes: Sequence[Shape] = tuple(Shape)) -> int:
        """Score the misses of these shapes. Summaries in the wrong places beat none at all."""
        sides = [miss.is_extra for miss in self.misses if miss.shape in shapes]
        extra, missing = sides.count(True), sides.count(False)
        return max(extra, missing) + abs(extra - missing)


def value_of(guess: Guess, field: str) -> int:
    value: int = getattr(guess if field == GUARD else guess.settings, field)
    return value


def varied(guess: Guess, field: str, value: int) -> Guess:
    if field == GUARD:
        return guess._replace(guard_window=value)
    return guess._replace(settings=with_value(guess.settings, field, value))


class SettingsSearch:
    """The search for the settings of one role in one flow."""

    def __init__(self, chains: Iterable[ParsedChain], role: Role) -> None:
        self.role = role
        its = [chain for chain in chains if chain.role == role]
        self.records = most_telling(its, _TURNS_COMPARED)
        self.is_sampled = sum(len(chain.history.turns) + 2 for chain in its) > _TURNS_COMPARED
        self.summaries = sum(len(record.due) for record in self.records)
        self._defaults = Guess(DEFAULT_PRESET.of(role))
        self._tried: dict[Guess, Agreement] = {}
        self._turns = sum(len(record.history.turns) + 2 for record in self.records)

    def agreement(self, guess: Guess) -> Agreement:
        if guess not in self._tried:
            misses, course = [], []
            for record in self.records:
                replayed = record.replay(guess)
                misses += record.misses(replayed)
                course.append(
                    tuple([(summary.call, summary.replaced) for summary in replayed.summaries])
                )
            self._tried[guess] = Agreement(misses, hash(tuple(course)))
        return self._tried[guess]

    def misses(self, guess: Guess) -> int:
        return len(self.agreement(guess).misses)

    @cached_property
    def closest(self) -> Guess:
        """The guess with the fewest misses. It has a guard only if that clearly helps."""
        best = self._descend(self._defaults)
        for start in (self._defaults, best):
            is_off = self.misses(best) > _MISSES_BY_CHANCE * self.summaries
            if guarded := self._guarded(start, self._windows() if is_off else ()):
                guarded = self._descend(guarded)
                if _with_noise(self.misses(guarded)) < self.misses(best):
                    best = guarded
        return best

    @property
    def is_explained(self) -> bool:
        """Whether the closest guess makes nearly all of the run's summaries."""
        return self.misses(self.closest) <= round(_MISSES_EXPLAINED * self.summaries)

    def allows(self, guess: Guess) -> bool:
        """Tell whether a guess explains the run about as well as the closest one.

        Each shape of summary is compared apart, so that one setting's misses excuse none of
        another's.
        """
        own, least = (
            Counter(m.shape for m in self.agreement(t).misses) for t in (guess, self.closest)
        )
        return all(own[shape] <= _with_noise(least[shape]) for shape in own)

    def slack(self, field: str) -> float:
        """Return the share by which the true value may differ from one that is allowed."""
        if field not in _DRIFTING:
            return 0
        return _SLACK_WITH_MISSES if self.misses(self.closest) else _SLACK

    def reproduces(self, settings: Settings) -> bool:
        """Tell whether the run could have had these settings."""
        if not self.is_explained:
            return False
        guesses = [Guess(settings), Guess(settings, self.closest.guard_window)]
        if guarded := self._guarded(guesses[0], self._known_windows()):
            guesses.append(guarded)
        return any(self.allows(guess) or self.allows(self._nudged(guess)) for guess in guesses)

    def limits_of(self, field: str) -> tuple[int, int]:
        """Return the bounds beyond which no other value of the field changes the replay."""
        histories = [record.history for record in self.records]
        if field.endswith("_bytes"):
            return _SMALLEST_SIZE, 2 * max(
                (history.size for history in histories), default=0
            ) + 65536
        return 1, max((len(history.sections) for history in histories), default=0) + 1

    def survey(
        self, guess: Guess, field: str, limits: tuple[int, int] | None = None
    ) -> Iterator[Guess]:
        """Yield guesses with other values of one field, the most promising first."""
        shapes = SHAPES.get(field, tuple(Shape))
        gaps: list[tuple[float, int, int]] = []

        def note(*values: int) -> None:
            for low, high in pairwise(values):
                ends = [self.agreement(varied(guess, field, value)) for value in (low, high)]
                # Each decision flips once as a limit rises, so like ends have nothing between.
                if high - low > 1 and ends[0].course != ends[1].course:
                    nearness = (1 + min(end.distance(shapes) for end in ends)) ** 2
                    heappush(gaps, (nearness / log(high / low), low, high))

        first = sorted({*(limits or self.limits_of(field)), value_of(guess, field)})
        yield from (varied(guess, field, value) for value in first)
        note(*first)
        while gaps:
            _, low, high = heappop(gaps)
            yield varied(guess, field, middle := _between(low, high))
            note(low, middle, high)

    def improved(self, guess: Guess, field: str, limits: tuple[int, int] | None = None) -> Guess:
        """Return the guess with the value of one field that misses least."""
        shapes = SHAPES.get(field, tuple(Shape))

        def rank(candidate: Guess) -> tuple[int, int]:
            return self.agreement(candidate).distance(shapes), self.misses(candidate)

        best = guess
        others = islice(self.survey(guess, field, limits), _GUESSES)
        while rank(best)[0] and (other := next(others, None)):
            best = min(best, other, key=rank)
        return best

    def _descend(self, guess: Guess) -> Guess:
        """Improve one setting at a time, twice over, and then try other ways to merge."""
        stop = len(self._tried) + _PATIENCE // max(1, self._turns)
        tried = [guess]
        for field in 2 * [*SHAPES]:
            if len(self._tried) < stop or len(tried) <= len(SHAPES):
                tried.append(self.improved(tried[-1], field))
        if window := guess.guard_window:
            tried.append(self.improved(tried[-1], GUARD, _around(window)))
        best = min(tried, key=self.misses)
        for other in self._other_merges(best):
            if not self.agreement(best).distance([Shape.SECTIONS]) or len(self._tried) >= stop:
                break
            best = min(best, self.improved(other, "max_qa_bytes"), key=self.misses)
        return best

    def _other_merges(self, guess: Guess) -> Iterator[Guess]:
        """Yield guesses with other counts of sections.

        Several settings decide a merge together, so a change of one alone may not help.
        """
        _, most = self.limits_of("max_qa_sections")
        now = guess.settings
        by_sections = self.agreement(guess).distance([Shape.SECTION])
        counts = sorted(
            product(range(1, min(most, 20) + 1), [*range(1, min(most, 50)), max(most, 50)]),
            key=lambda pair: (abs(pair[0] - now.keep_qa_sections), -pair[1]),
        )
        of_requests = any(span.of_requests for record in self.records for span in record.recorded)
        switches = (False, True) if of_requests and self.role == "agent" else (False,)
        for (keep, sections), switch in product(counts, switches):
            kept = varied(varied(guess, "keep_qa_sections", keep), "sum_human_in_qa", switch)
            if self.agreement(kept).distance([Shape.SECTION]) <= by_sections:
                yield varied(kept, "max_qa_sections", sections)

    def _known_windows(self) -> set[int]:
        names = {
            "/".join((w.chain.log.model.provider, w.chain.log.model.name)) for w in self.records
        }
        return {MODELS[name].guard_window or 0 for name in names if name in MODELS} - {0}

    def _windows(self) -> Iterable[int]:
        if all(record.chain.log.model.provider == "ollama" for record in self.records):
            return ()  # PentAGI never learns its window
        return self._known_windows() or _USUAL_WINDOWS

    def _guarded(self, guess: Guess, windows: Iterable[int]) -> Guess | None:
        """Return the guess with the best-matching window for the guard, if a guard helps."""
        if not self.misses(guess):
            return None
        guarded = [varied(guess, GUARD, window) for window in sorted(windows)]
        best = min([guess, *guarded], key=lambda candidate: self.agreement(candidate).distance())
        if not (window := best.guard_window) or best is guess:
            return None
        return self.improved(best, GUARD, _around(window))

    def _nudged(self, guess: Guess) -> Guess:
        """Improve each size within its slack."""
        for field in _DRIFTING:
            value, slack = value_of(guess, field), self.slack(field)
            near = ceil(value / (1 + slack)), int(value / (1 - slack))
            guess = self.improved(guess, field, near)
        return guess


def _with_noise(misses: int) -> int:
    return misses + ceil(misses / 2)


def _around(window: int) -> tuple[int, int]:
    return max(1, window - _SCHEMA_DOUBT), window + _SCHEMA_DOUBT


def _between(low: int, high: int) -> int:
    """Return a round number near the geometric middle, since people choose round numbers."""
    least, most = low * (high / low) ** 0.3, low * (high / low) ** 0.7
    for step in (*ROUND_STEPS, 1):
        if least <= (value := round(sqrt(low * high) / step) * step) <= most:
            return value
    return (low + high) // 2
