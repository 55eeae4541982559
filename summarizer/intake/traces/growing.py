"""Joins a flow that is still streaming, at a cost that follows what is new.

Events come nearly in order. So all but the latest calls are settled: they are joined once, and
then let go. The latest calls, which an event may yet change or precede, are joined anew each
time, onto a copy of what is settled.
"""

from collections.abc import Iterable
from datetime import datetime

from msgspec import structs

from summarizer.intake.traces.sorting import JoinedFlow, is_call
from summarizer.record.observations import Observation, Texts

_UNSETTLED = 50  # calls
_MOST_UNSETTLED = 1000  # calls that wait behind one whose end has not come


class TooLateError(Exception):
    """An observation changes what is settled, so the flow has to be joined from its start."""


class GrowingFlow:
    def __init__(self) -> None:
        self.texts: Texts = {}  # the messages that joining has made
        self._known: dict[str, Observation] = {}  # all, without what they say
        self._latest: dict[str, Observation] = {}
        self._settled = JoinedFlow((), self._known, self.texts)
        self._settled_until: datetime | None = None

    def __len__(self) -> int:
        return len(self._known)

    def __contains__(self, observation_id: str) -> bool:
        return observation_id in self._known

    def add(self, observations: Iterable[Observation]) -> None:
        """Take new observations, and new versions of earlier ones."""
        scopes = []
        for seen in observations:
            if self._is_too_late(seen):
                raise TooLateError
            self._known[seen.id] = _outline(seen)
            if is_call(seen):
                self._latest[seen.id] = seen
            else:
                scopes.append(seen)
        self._settled.take(scopes)

    def joined(self) -> JoinedFlow:
        """Return what a file of all the observations so far would give."""
        self._settle()
        return self._settled.followed_by(self._latest.values())

    def _is_too_late(self, seen: Observation) -> bool:
        old = self._known.get(seen.id)
        if is_call(seen) and self._settled_until:
            is_settled = old is not None and seen.id not in self._latest
            if is_settled or seen.at <= self._settled_until:
                return True
        # That a scope has ended changes nothing for the calls in it.
        is_same = old and structs.replace(old, ended=seen.ended) == _outline(seen)
        return not is_same and seen.id in self._settled.consulted

    def _settle(self) -> None:
        calls = sorted(self._latest.values(), key=lambda call: call.at)
        if len(calls) <= _UNSETTLED:
            return
        awaited = [call.at for call in calls[-_MOST_UNSETTLED:] if not call.ended]
        boundary = min([calls[-_UNSETTLED].at, *awaited])
        # In the order that they came, which decides between calls of the same moment.
        settling = [call for call in self._latest.values() if call.at < boundary]
        if settling:
            self._settled.take(settling)
            self._settled_until = max(call.at for call in settling)
            self._latest = {key: call for key, call in self._latest.items() if call.at >= boundary}


def _outline(seen: Observation) -> Observation:
    """Keep only what an observation tells of those within it."""
    return Observation(
        *(seen.id, seen.kind, seen.trace, seen.parent, seen.at, seen.ended, seen.name),
        task_id=seen.task_id,
        assistant_id=seen.assistant_id,
    )
