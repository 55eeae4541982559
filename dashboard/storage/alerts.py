"""The changes in a live flow that its operator should hear of. None quotes a chain."""

from collections.abc import Mapping

from django.utils import timezone
from msgspec import structs

from dashboard.models import Alert, Flow, Watch
from summarizer import units
from summarizer.analysis import happened
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.forecast import forecasts
from summarizer.flows.parsed import agent_title


def changes_in(ran: Analysis) -> dict[str, str]:
    """Keyed by agent and task, which stay the same when a run's rows replace its stream."""
    found: dict[str, str] = {}
    for each in forecasts(ran):
        found.setdefault(
            f"at risk: {each.result.chain.agent} {each.result.chain.task_id}", str(each)
        )
    for result in ran.chains:
        chain, tokens = result.chain, result.calls.tokens[-1:] or [0]
        if failure := chain.log.failure:
            told = happened.told(structs.replace(failure, text=""), tokens[0])
            found[f"died: {chain.label}"] = f"The {agent_title(chain.agent).lower()} {told}."
    most, cost = Watch.get().dollars, ran.total_cost
    if most and (cost.dollars or 0) > most:
        found[f"cost: {most}"] = (
            f"It has cost about {cost}, which is over your {units.dollars(most)}."
        )
    return found


def record(flow: Flow, changes: Mapping[str, str]) -> None:
    """What happened before there was a receiver is not sent later."""
    if changes:
        due = timezone.now() if Watch.get().has_alerts else None
        rows = [
            Alert(flow=flow, key=key[:100], text=text, due=due) for key, text in changes.items()
        ]
        Alert.objects.bulk_create(rows, ignore_conflicts=True)
