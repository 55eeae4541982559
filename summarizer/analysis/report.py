"""All that is said of an analysis. The page, the shell and the exports only lay it out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from propcache.api import cached_property

from summarizer import units
from summarizer.analysis import happened, headline, notes
from summarizer.analysis.analysis import Analysis, model_label
from summarizer.analysis.findings import Finding, find
from summarizer.analysis.on_record import Recorded, open_questions
from summarizer.analysis.totals import Totals
from summarizer.analysis.verdict import Verdict, verdict_of
from summarizer.deployment.serving import Serving
from summarizer.flows.parsed import agent_title


class NextStep(NamedTuple):
    action: Literal["window", "recommend", "what-if", "release", "error"]
    text: str
    result_cap: int | None = None


class AgentRow(NamedTuple):
    """One agent, or one kind of single exchange, as a row of a table."""

    sender: str
    totals: Totals
    serving: Serving

    @property
    def title(self) -> str:
        return agent_title(self.sender)

    @property
    def model(self) -> str:
        return model_label(self.serving.model)

    @property
    def max_tokens(self) -> str:
        if not (self.serving.server.counts_max_tokens or self.max_tokens_limit):
            return "not counted"
        return units.number(self.serving.max_tokens) if self.serving.max_tokens else "not sent"

    @property
    def max_tokens_limit(self) -> str:
        """The highest max_tokens that is safe. It is blank if the one that is sent is safe."""
        if self.totals.worst.requests.asking_too_much:
            return f"at most {self.serving.max_tokens_limit:,}"
        safe, sent = self.totals.safe_max_tokens, self.serving.max_tokens or 0
        if safe is None or not self.serving.server.counts_max_tokens or sent <= safe:
            return ""
        return f"at most {safe:,}" if safe > 0 else "no room"


@dataclass(frozen=True)
class Report:
    analysis: Analysis

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_of(self.analysis)

    @cached_property
    def headline(self) -> str:
        return headline.headline(self.verdict, self.analysis)

    @cached_property
    def brief(self) -> str:
        return headline.brief(self.verdict, self.analysis)

    @cached_property
    def events(self) -> list[happened.Event]:
        return happened.events(self.analysis)

    @cached_property
    def unread_error(self) -> Recorded | None:
        """The error to ask the operator about, where the verdict turns on one."""
        return open_questions(self.analysis)[0] if self.verdict.cause == "error" else None

    @property
    def outcome(self) -> str:
        return happened.outcome(self.analysis)

    @property
    def happened(self) -> list[str]:
        """The lines of "what happened", for plain text."""
        told = [
            f"{event.said} {event.detail}".strip() for event in self.events[: happened.MOST_TOLD]
        ]
        more = len(self.events) - len(told)
        return [*filter(None, [*told, f"And {more:,} more." if more else "", self.outcome])]

    @cached_property
    def cautions(self) -> list[str]:
        return notes.cautions(self.analysis)

    @cached_property
    def accuracy(self) -> str:
        return notes.accuracy(self.analysis)

    @property
    def unpriced(self) -> str:
        return notes.unpriced(self.analysis)

    @cached_property
    def cost_notes(self) -> list[str]:
        return notes.cost_notes(self.analysis)

    @cached_property
    def assumptions(self) -> list[str]:
        return notes.assumptions_used(self.analysis)

    @cached_property
    def findings(self) -> list[list[Finding]]:
        return find(self.analysis)

    @cached_property
    def agents(self) -> list[AgentRow]:
        """A row for each agent, the tightest first."""
        groups = self.analysis.by_sender.items()
        return [AgentRow(sender, its, its.worst.requests.serving) for sender, its in groups]

    @cached_property
    def next_step(self) -> NextStep | None:
        verdict = self.verdict
        match verdict.cause:
            case "no calls" | "what-if":
                return None
            case "window":
                return NextStep("window", "Give the window that the model is served with")
            case "record":
                return NextStep("recommend", "Get the fix")
            case "error":
                return NextStep("error", "Say whether the error was about size")
            case "guard":
                return NextStep("release", "Say which release of PentAGI you run")
        if not self.events and self._no_setting_helps:
            groups = (
                group for group in self.findings if all(finding.result_cap for finding in group)
            )
            if cap := next((group[0].result_cap for group in groups), None):
                text = f"See what happens if results were at most {units.size(cap)}"
                return NextStep("what-if", text, cap)
            return NextStep("recommend", "See which window would do")
        if verdict.state != "fits":
            return NextStep("recommend", "Get the fix")
        return NextStep("recommend", "See what could be better")

    @property
    def _no_setting_helps(self) -> bool:
        analysis = self.analysis
        if not analysis.misfits or any(result.has_avoidable for result in analysis.chains):
            return False
        too_large = sum(len(requests.too_large) for requests in analysis.exchanges)
        return analysis.misfits <= analysis.unavoidable + too_large
