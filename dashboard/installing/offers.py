"""What a flow could add to its installation, for a page to offer."""

from typing import NamedTuple
from uuid import UUID

from dashboard.models import Flow
from dashboard.storage.installations import CurrentInstallation
from dashboard.storage.loading import borrowed
from summarizer.advice.offers import Offers, offers_of
from summarizer.caching import Cache

# By a flow's revision and the installation, so that the list of flows need not load a flow.
_offers = Cache[tuple[UUID, str], Offers](16, lambda _: 1)


class Offer(NamedTuple):
    flow: Flow
    values: Offers


def offer_of(flow: Flow, installation: CurrentInstallation) -> Offer | None:
    if flow.is_synthetic or not installation.deployment:
        return None
    key = (flow.revision, repr(installation.deployment))
    if (values := _offers.get(key)) is None:
        with borrowed(flow) as (parsed, _):
            values = _offers.put(key, offers_of(parsed, installation.deployment))
    return Offer(flow, values) if values else None
