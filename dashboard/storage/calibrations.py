"""Each flow's calibration, kept so that neither a restart nor each poll works it out again."""

from datetime import datetime
from functools import partial

import msgspec
from django.utils import timezone

from dashboard.models import Flow, StoredCalibration
from dashboard.storage.database import upsert
from dashboard.storage.optional_writes import try_writing
from dashboard.storage.stamps import KeptResult, stamp_of
from summarizer.flows.parsed import ParsedFlow
from summarizer.inference.calibrating import calibrate
from summarizer.inference.settings_used.recorded_summaries import has_record
from summarizer.tokens.calibration import Calibration


def calibration_of(row: Flow, flow: ParsedFlow) -> tuple[Calibration, datetime | None]:
    """Return the flow's calibration and, if that is stale, until when it may stand in."""
    if not has_record(flow):
        return Calibration(), None
    stamp, now = stamp_of(row.revision), timezone.now()
    extent = len(flow.log.exchanges) + sum(len(chain.history.turns) for chain in flow.chains)
    if stored := StoredCalibration.objects.filter(flow=row).first():
        may_lag = stored.stamp != stamp and row.is_live
        kept = KeptResult(stored.stamp, stored.extent, stored.made)
        until = kept.stands_in_until(extent) if may_lag else None
        if until or stored.stamp == stamp:
            return msgspec.json.decode(stored.value, type=Calibration), until
    value = msgspec.json.encode(found := calibrate(flow))
    new = StoredCalibration(flow=row, stamp=stamp, extent=extent, made=now, value=value)
    try_writing(partial(upsert, [new], "flow"))
    return found, None
