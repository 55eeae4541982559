"""Each flow's calibration, kept so that neither a restart nor each poll works it out again."""

from datetime import datetime, timedelta
from functools import partial

import msgspec
from django.utils import timezone

from dashboard.models import Flow, StoredCalibration
from dashboard.storage.database import upsert
from dashboard.storage.derived import try_writing
from dashboard.storage.stamps import stamp_of
from summarizer.flows.calibrating import calibrate
from summarizer.flows.parsed import ParsedFlow
from summarizer.flows.settings_used.recorded_summaries import has_record
from summarizer.tokens.calibration import Calibration

GROWTH = 0.1  # a live flow is worked out again when it has grown by this much,
AGE = timedelta(seconds=30)  # or after this long


def calibration_of(row: Flow, flow: ParsedFlow) -> tuple[Calibration, datetime | None]:
    """If it is of an earlier state of the flow, also until when it will do."""
    if not has_record(flow):
        return Calibration(), None
    stamp, now = stamp_of(row.revision), timezone.now()
    extent = len(flow.log.exchanges) + sum(len(chain.history.turns) for chain in flow.chains)
    if stored := StoredCalibration.objects.filter(flow=row).first():
        until = None if stored.stamp == stamp else stored.made + AGE
        is_near = row.is_live and 0 <= extent - stored.extent < GROWTH * stored.extent
        if not until or (is_near and now < until):
            return msgspec.json.decode(stored.value, type=Calibration), until
    value = msgspec.json.encode(found := calibrate(flow))
    new = StoredCalibration(flow=row, stamp=stamp, extent=extent, made=now, value=value)
    try_writing(partial(upsert, [new], "flow"))
    return found, None
