"""The values of the two merge limits with which a replay would have merged just as it did."""

import sys

from summarizer.engine.chain import LiveChain
from summarizer.engine.passes import MERGE_MARGIN
from summarizer.settings import Settings


class MergeRange:
    """Every choice of step 3 narrows it. Both ends are included."""

    def __init__(self, settings: Settings) -> None:
        self.sections, self.size = settings.max_qa_sections, settings.max_qa_bytes
        self.least_sections = self.least_size = 0
        self.most_sections = self.most_size = sys.maxsize

    def watch(self, chain: LiveChain, older: int, merged: int) -> None:
        sections, count = chain.sections, len(chain.sections)
        if not merged:
            rest = chain.size - sections[0].size + MERGE_MARGIN
            if rest <= self.size and sections[0].is_one_summary:
                self._at_least(count - 1, rest)  # alone, the first is not merged again
            else:
                self._at_least(count, chain.size)
            return
        kept = chain.size + MERGE_MARGIN - sum([each.size for each in sections[:merged]])
        if merged < older:
            self._at_least(count - merged, kept)
        # One limit is enough to force the merge, and the other may then rise freely.
        if self.sections <= count - merged:
            self.most_sections = min(self.most_sections, count - merged)
        elif self.size < chain.size:
            one_more = kept + sections[merged - 1].size
            self.most_size = min(self.most_size, one_more - 1, chain.size - 1)
        else:
            self.stop_rising()

    def _at_least(self, sections: int, size: int) -> None:
        if sections > self.least_sections:
            self.least_sections = sections
        if size > self.least_size:
            self.least_size = size

    def stop_rising(self) -> None:
        self.most_sections, self.most_size = self.sections, self.size

    def stop_falling(self) -> None:
        self.least_sections, self.least_size = self.sections, self.size

    def holds(self, settings: Settings) -> bool:
        return (
            self.least_size <= settings.max_qa_bytes <= self.most_size
            and self.least_sections <= settings.max_qa_sections <= self.most_sections
        )
