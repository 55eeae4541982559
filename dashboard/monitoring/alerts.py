"""The changes in a live flow that its operator should hear of. None quotes a chain."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from django.utils import timezone
from msgspec import structs

from dashboard.models import Alert, Flow, Watch
from summarizer import units
from summarizer.analysis import happened
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.forecast import forecasts
from summarizer.flows.parsed import agent_title, chain_label
from summarizer.flows.recordings import ChainRecording
from summarizer.pentagi.catalogue import DEFAULT_AGENT

_COST, _FAILED = "cost: ", "failed"


def changes_in(ran: Analysis) -> dict[str, str]:
    """Return the text of each alert that the flow calls for, under a key that tells it once.

    The keys name the agent and the task, which stay the same when a run's rows replace its stream.
    """
    found: dict[str, str] = {}
    for warning in forecasts(ran):
        chain = warning.result.chain
        found.setdefault(f"at risk: {chain.agent} {chain.task_id}", str(warning))
    dead = [(result, failure) for result in ran.chains if (failure := result.chain.log.failure)]
    keys = _death_keys(result.chain.label for result, _ in dead)
    for key, (result, failure) in zip(keys, dead, strict=True):
        tokens = result.calls.tokens[-1:] or [0]
        told = happened.told(structs.replace(failure, text=""), tokens[0])
        found[key] = f"The {agent_title(result.chain.agent).lower()} {told}."
    if not dead and any(flow.log.status == "failed" for flow in ran.flows):
        found[_FAILED] = "PentAGI marked the flow as failed."
    most, cost = Watch.get().dollars, ran.total_cost
    if most and (cost.dollars or 0) > most:
        found[f"{_COST}{most}"] = (
            f"It has cost about {cost}, which is over your {units.dollars(most)}."
        )
    return found


def record(flow: Flow | None, changes: Mapping[str, str], *, is_news: bool = True) -> None:
    """Store the alerts that are not stored yet, and have them sent.

    What happened before there was a receiver is not sent later. Nor is the cost or the status of
    a flow that has not changed since before it was followed.
    """
    if not changes:
        return
    due = timezone.now() if is_news and Watch.get().has_alerts else None
    is_unchanged = flow is not None and flow.revision == flow.old_revision
    rows = [
        Alert(flow=flow, key=key[:100], text=text, due=due)
        for key, text in changes.items()
        if not (is_unchanged and key.startswith((_COST, _FAILED)))
    ]
    Alert.objects.bulk_create(rows, ignore_conflicts=True)


def record_old_deaths(flow: Flow, chains: Iterable[ChainRecording]) -> None:
    """Store the deaths among these chains without sending them, so that they never are."""
    labels = [
        chain_label(chain.key, chain.agent or DEFAULT_AGENT, chain.task_id)
        for chain in chains
        if chain.log.failure
    ]
    texts = [f"{label}: it had died before Chaintune followed the flow." for label in labels]
    record(flow, dict(zip(_death_keys(labels), texts, strict=True)), is_news=False)


def _death_keys(labels: Iterable[str]) -> Iterator[str]:
    """Give each dead chain a key. Several can have one label, as two assistants do."""
    counts = Counter[str]()
    for label in labels:
        counts[label] += 1
        yield f"died: {label}" if counts[label] == 1 else f"death {counts[label]}: {label}"
