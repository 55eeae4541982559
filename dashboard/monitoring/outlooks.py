"""How a live flow stands as of its last judgement, and whether the watch can see it."""

from datetime import datetime, timedelta

import msgspec
from django.db.models import Q, QuerySet
from django.utils import timezone

from dashboard.models import Flow
from dashboard.models.flows import SILENT_AFTER
from summarizer import units
from summarizer.analysis.analysis import Analysis
from summarizer.analysis.forecast import fullness, running_chains
from summarizer.analysis.status import status_of

_LATE = timedelta(minutes=1)  # for a change to be judged


class Outlook(msgspec.Struct, frozen=True):
    made: datetime
    is_busy: bool = True  # an agent is at work, even if another has died
    fullest: str = ""  # the label of the running chain that takes most of its room
    fullness: float | None = None  # the share that it takes
    missing_windows: tuple[str, ...] = ()  # by the model's name, which may be blank
    is_faulty: bool = False  # judging it raised an error


def outlook_in(ran: Analysis) -> Outlook:
    """Sum up the analysis of one flow as it ran."""
    (flow,) = ran.flows
    running = running_chains(ran)
    status = status_of(flow)
    has_work = bool(running) or flow.log.status == "running"
    goes_on = has_work and flow.log.status not in ("finished", "failed")
    is_busy = status == "running" or (status == "died" and goes_on)
    shares = [(share, result.chain.label) for result in running if (share := fullness(result))]
    share, label = max(shares) if shares else (None, "")
    return Outlook(timezone.now(), is_busy, label, share, missing_windows(ran))


def missing_windows(ran: Analysis) -> tuple[str, ...]:
    """Name the agents' models whose window is not known. A name may be blank."""
    servings = (result.setup.serving for result in ran.chains)
    return tuple(dict.fromkeys(serving.model.label for serving in servings if serving.room is None))


def live_flows() -> QuerySet[Flow]:
    """Return the flows that stream or are followed, without their logs."""
    is_live = Q(stream_key__isnull=False) | Q(following=True, connection__isnull=False)
    return Flow.objects.filter(is_live).defer("packed_log", "rows_log").select_related("connection")


def outlook_of(flow: Flow) -> Outlook | None:
    """Return what the flow's last judgement found, or None if it has had none as a live flow."""
    stored = (flow.listed or {}).get("outlook")
    return msgspec.convert(stored, Outlook) if stored else None


def why_unjudged(flow: Flow) -> str:
    """Say why a live flow would get no warning now. Blank if it would get one."""
    outlook = outlook_of(flow)
    if outlook is None or flow.updated - outlook.made > _LATE:
        return "Its latest turns have not been judged yet."
    if outlook.is_faulty:
        return "It could not be judged. The server's log says why."
    only_streams = bool(flow.stream_key and flow.traces) and not flow.following
    if only_streams and outlook.is_busy and timezone.now() - flow.updated > SILENT_AFTER:
        return "It has not ended, and nothing has arrived for 15 minutes. Is PentAGI running?"
    if outlook.missing_windows:
        models = units.listed([name or "its model" for name in outlook.missing_windows])
        return (
            f"The window of {models} is not known, so there can be no warning. "
            "Enter it at the top of the Live page."
        )
    return ""
