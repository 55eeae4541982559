"""PentAGI's window guard, with its own estimate of four bytes to a token."""

from propcache.api import cached_property

from summarizer.engine.chain import LiveChain
from summarizer.engine.comparing import Limits
from summarizer.engine.passes import run_pass
from summarizer.engine.summaries import Step
from summarizer.pentagi.settings import Settings

BYTES_PER_TOKEN = 4
RESERVE_TOKENS = 1024


class Guard:
    """Shrinks a chain before a model call, if PentAGI's own count says that it is too large."""

    def __init__(self, window: int, tool_bytes: int) -> None:
        self.budget = (window - RESERVE_TOKENS - tool_bytes // BYTES_PER_TOKEN) * BYTES_PER_TOKEN
        # The estimate rounds down, so a few bytes over the budget still pass.
        self.most_bytes = self.budget + BYTES_PER_TOKEN - 1

    @cached_property
    def _limits(self) -> Limits:
        settings = Settings(
            last_sec_bytes=self.budget // 2,
            max_bp_bytes=self.budget // 4,
            max_qa_sections=10,
            max_qa_bytes=self.budget,
            keep_qa_sections=1,
        )
        return Limits(settings)

    def compact(self, chain: LiveChain) -> bool:
        """Run a pass with tight limits. Return False if the window leaves no room for any chain."""
        if self.budget <= 0:
            return False
        run_pass(chain, self._limits, Step.COMPACTION)
        return True
