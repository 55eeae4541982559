"""Each flow's calibration, kept so that neither a restart nor each poll works it out again."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

import msgspec
from django.utils import timezone

from dashboard.models import Flow, StoredCalibration
from dashboard.storage.database import upsert
from dashboard.storage.derived import try_writing
from summarizer.flows.calibrating import calibrate
from summarizer.flows.parsed import ParsedFlow
from summarizer.flows.settings_used.recorded_summaries import has_record
from summarizer.tokens.calibration import Calibration

GROWTH = 0.1  # a live flow is worked out again when it has grown by this much,
AGE = timedelta(seconds=30)  # or after this long


class Calibrated(NamedTuple):
    calibration: Calibration
    until: datetime | None = None  # set when it is of an earlier state of the flow


def calibrations(flows: Sequence[tuple[Flow, ParsedFlow, str]]) -> list[Calibrated]:
    """Each flow comes with its stamp."""
    stored = StoredCalibration.objects.in_bulk([row.pk for row, f, _ in flows if has_record(f)])
    found, new = [], []
    for row, flow, stamp in flows:
        extent = len(flow.log.exchanges) + sum(len(each.history.turns) for each in flow.chains)
        calibrated = _reused(stored.get(row.pk), stamp, extent, row.is_live)
        if calibrated is None:
            calibrated = Calibrated(calibrate(flow))
            if has_record(flow):
                value, now = msgspec.json.encode(calibrated.calibration), timezone.now()
                new.append(
                    StoredCalibration(flow=row, stamp=stamp, extent=extent, made=now, value=value)
                )
        found.append(calibrated)
    if new:
        try_writing(partial(upsert, new, "flow"))
    return found


def _reused(
    stored: StoredCalibration | None, stamp: str, extent: int, is_live: bool
) -> Calibrated | None:
    if stored is None:
        return None
    until = None if stored.stamp == stamp else stored.made + AGE
    is_near = is_live and 0 <= extent - stored.extent < GROWTH * stored.extent
    if until and not (is_near and timezone.now() < until):
        return None
    return Calibrated(msgspec.json.decode(stored.value, type=Calibration), until)
