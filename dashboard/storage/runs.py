"""One run is one flow, whether it streamed, was imported, or both."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.db.models import Min, Q, QuerySet

from dashboard.models import Chain, Flow

_TRACED_KEY = re.compile(r"\w+, chain [0-9]+")
_AT_ONCE = timedelta(seconds=30)  # between a run's first row and its first traced call


def is_traced(key: str) -> bool:
    return bool(_TRACED_KEY.fullmatch(key))


def with_trace(flows: QuerySet[Flow], ids: Iterable[str]) -> Flow | None:
    having = Q(pk=None)
    for each in sorted(ids)[:100]:
        having |= Q(traces__contains=f" {each} ")
    return flows.filter(having).order_by("pk").first()


def begun_with(flows: QuerySet[Flow], number: int | None, started: datetime | None) -> Flow | None:
    """For rows that come with no trace's id. Two runs hardly share a number and a start."""
    if number is None or started is None:
        return None
    alike = flows.filter(pentagi_id=number).annotate(started=Min("chains__started"))
    return alike.filter(started__range=(started - _AT_ONCE, started + _AT_ONCE)).first()


def fuller_chains(chains: Sequence[Chain]) -> list[Chain]:
    """For each agent, its streamed chains or its imported ones. Both stay stored."""
    copies: dict[str, tuple[list[Chain], list[Chain]]] = defaultdict(lambda: ([], []))
    for chain in chains:
        copies[chain.agent][not is_traced(chain.key)].append(chain)

    def fullness(its: list[Chain]) -> tuple[int, bool]:
        return sum(each.turns for each in its), not any(each.lost_messages for each in its)

    shown = {chain.pk for both in copies.values() for chain in max(both, key=fullness)}
    return [chain for chain in chains if chain.pk in shown]
