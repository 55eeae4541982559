"""Closes the loop: whether what the operator deployed is in force."""

from dashboard.models import Flow, Installation
from dashboard.storage.loading import load_flow
from dashboard.storage.traced_flows import catch_up
from summarizer.advice.installed import InForce, in_force


def check(flow: Flow, installation: Installation) -> InForce | None:
    """None unless the flow arrived after they said that they had deployed."""
    if not installation.deployed or flow.pk <= installation.last_flow_before or flow.is_synthetic:
        return None
    return in_force(load_flow(catch_up(flow)), installation.known, installation.deployed)
