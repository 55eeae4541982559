"""Finds the stored flow of a run, so that one run is one flow, streamed or imported or both."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.db.models import Min, Q, QuerySet

from dashboard.models import Chain, Flow, Watch

_TRACED_KEY = re.compile(r"\w+, chain [0-9]+")
_AT_ONCE = timedelta(seconds=30)  # between a run's first row and its first traced call


def is_traced(key: str) -> bool:
    return bool(_TRACED_KEY.fullmatch(key))


def set_dismissed(flow: Flow, is_dismissed: bool) -> None:
    """Note whether the operator wants the flow's run left alone when a database is read."""
    dismissed = Watch.get().dismissed_runs
    if flow.run_key and is_dismissed != (flow.run_key in dismissed):
        others = [key for key in dismissed if key != flow.run_key]
        Watch.change(dismissed_runs=[*others, flow.run_key] if is_dismissed else others)


def with_trace(flows: QuerySet[Flow], ids: Iterable[str]) -> Flow | None:
    return all_with_trace(flows, ids).first()


def all_with_trace(flows: QuerySet[Flow], ids: Iterable[str]) -> QuerySet[Flow]:
    """Return the flows that have any of these traces, the oldest first."""
    having = Q(pk=None)
    for trace in sorted(ids)[:100]:
        having |= Q(traces__contains=f" {trace} ")
    return flows.filter(having).order_by("pk")


def begun_with(flows: QuerySet[Flow], number: int | None, started: datetime | None) -> Flow | None:
    """Find a flow by its number and its start, for rows that have no trace id."""
    if number is None or started is None:
        return None
    alike = flows.filter(pentagi_id=number).annotate(started=Min("chains__started"))
    return alike.filter(started__range=(started - _AT_ONCE, started + _AT_ONCE)).first()


def fuller_chains(chains: Sequence[Chain]) -> list[Chain]:
    """Choose each agent's streamed or imported chains, whichever are fuller. Both stay stored."""
    copies: dict[str, tuple[list[Chain], list[Chain]]] = defaultdict(lambda: ([], []))
    for chain in chains:
        copies[chain.agent][not is_traced(chain.key)].append(chain)

    def fullness(its: list[Chain]) -> tuple[int, bool]:
        return sum(chain.turns for chain in its), not any(chain.lost_messages for chain in its)

    shown = {chain.pk for both in copies.values() for chain in max(both, key=fullness)}
    return [chain for chain in chains if chain.pk in shown]
