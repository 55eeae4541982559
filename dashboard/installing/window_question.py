"""Asks for the windows that the watch needs, since without one it can give no warning."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from dashboard.models import Flow, Installation
from dashboard.monitoring.outlooks import missing_windows, outlook_of
from dashboard.storage import installations
from summarizer.analysis.analysis import analyse
from summarizer.flows.recordings import FlowRecording
from summarizer.intake.parsing import parse_flow


class WindowQuestion(NamedTuple):
    installation: Installation
    models: list[str]  # a blank stands for a model whose name is not known


def question_for_live(flows: Iterable[Flow]) -> WindowQuestion | None:
    """Ask about the first of these flows that lacks a window."""
    for flow in flows:
        if (outlook := outlook_of(flow)) and outlook.missing_windows:
            return WindowQuestion(installations.of(flow), [*outlook.missing_windows])
    return None


def question_for_next_run(last_run: FlowRecording | None) -> WindowQuestion | None:
    """Ask about the models of a database's last run, or about any model if it has no run."""
    current = installations.current_of(Flow(model=last_run.model if last_run else ""))
    if last_run is None:
        stated = current.stated
        models = [*stated.own_models.values(), *(slot.model for slot in stated.slots.values())]
        return None if any(model.window for model in models) else WindowQuestion(current.row, [""])
    ran = analyse([parse_flow(_without_failures(last_run))], current.as_it_ran)
    missing = missing_windows(ran)
    return WindowQuestion(current.row, [*missing]) if missing else None


def _without_failures(run: FlowRecording) -> FlowRecording:
    """Remove a run's refusals. They state the window for that run, but not for the next one."""
    chains = [replace(chain, log=structs.replace(chain.log, failure=None)) for chain in run.chains]
    return replace(run, chains=chains, log=structs.replace(run.log, failures=()))
