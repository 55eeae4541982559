"""Turns what the server at `--server-url` says of itself into changes to a deployment."""

import os
from collections import Counter
from collections.abc import Callable, Sequence

from dashboard.connectors.model_servers.api import Api
from dashboard.connectors.model_servers.discovery import ModelServer, discover
from summarizer import units
from summarizer.deployment.changes import Change
from summarizer.deployment.models import OWN, is_hosted
from summarizer.deployment.scenario import Scenario
from summarizer.deployment.sources import SERVER
from summarizer.errors import located
from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi.catalogue import Model

KEY_VARIABLE = "CHAINTUNE_SERVER_KEY"  # not an option, which every user of the machine could read


class ServerOption:
    def __init__(self, url: str, warn: Callable[[str], None]) -> None:
        with located("--server-url"):
            self.server: ModelServer = discover(Api(url, os.environ.get(KEY_VARIABLE, "")))
        self._warn = warn
        self.busiest_model = ""  # of those that the server has, once `changes` has run

    def changes(self, scenario: Scenario, flows: Sequence[ParsedFlow]) -> list[Change]:
        """Describe the agents' models as the server does.

        If it has none of them, the agents move to its model. If it has several others, the
        operator is asked to name one with --model.
        """
        models = _models_by_use(scenario, flows)
        own = [model.label for model in models if not is_hosted(model)]
        served = [name for name in own if self.server.model_named(name)]
        moving = []
        if not served:
            with located("--server-url needs --model"):
                served = [self.server.model_for("").name]
            moving = [Change("model", OWN + served[0], SERVER)]
        if others := [model.label for model in models if model.label not in ("", *served)]:
            outcome = f"{served[0]} takes its place" if moving else "it stays as it ran"
            self._warn(
                f"the server does not list {units.one_line(units.listed(others))}, so {outcome}"
            )
        for name in served:
            if note := self.server.model_for(name).note:
                self._warn(f"{name}: {note}")
        self.busiest_model = served[0]
        return [*moving, *self.server.changes_for(served)]


def _models_by_use(scenario: Scenario, flows: Sequence[ParsedFlow]) -> list[Model]:
    """List the models that the flows' requests go to. That of the most chains comes first."""
    chains = Counter(
        scenario.serving(flow, chain.agent, chain.log.model).model
        for flow in flows
        for chain in flow.chains
    )
    in_slots = (
        slot.model for flow in flows for slot in scenario.deployment_of(flow).slots.values()
    )
    models = [*(model for model, _ in chains.most_common()), *in_slots]
    return [*{model.label: model for model in models}.values()]
