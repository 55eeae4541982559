"""The deployment that a flow's own record shows. None is what it does not state."""

from collections.abc import Mapping

from propcache.api import cached_property

from summarizer.chains.run_log import Failure, Provider
from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi import releases
from summarizer.pentagi.catalogue import slot_of
from summarizer.pentagi.model_names import is_same_model
from summarizer.pentagi.releases import Release
from summarizer.pentagi.settings import ROLES, variables_of

_ATTEMPTS = 3  # at a refused call, by the releases that have no guard


class AsItRan:
    def __init__(self, flow: ParsedFlow) -> None:
        self.flow = flow

    @cached_property
    def settings(self) -> dict[str, int]:
        """A role that made no summary, and would make none by default, tells nothing."""
        found = self.flow.calibration.as_it_ran or {}
        told: dict[str, int] = {}
        for role in ROLES if found else ():
            variables = variables_of(role)
            acted = any(chain.log.summaries for chain in self.flow.chains if chain.role == role)
            if acted or any(found[each.name] != each.default for each in variables):
                told |= {each.name: found[each.name] for each in variables}
        return told

    def settings_beside(self, installed: Mapping[str, int]) -> dict[str, int]:
        """An installed value counts where the run allows it, and else gives way to the run's."""
        told, calibration = dict(self.settings), self.flow.calibration
        for name, value in (calibration.as_it_ran or {}).items():
            if installed.get(name, value) != value:
                least, most = calibration.spans.get(name, (value, value))
                if least <= installed[name] <= most:
                    told.pop(name, None)
                else:
                    told[name] = value
        return told

    @cached_property
    def release(self) -> Release | None:
        if version := self.flow.log.schema_version:
            return releases.with_schema(version)
        refusals = (chain.log.failure for chain in self.flow.chains)
        if any(each and each.kind == "refused" and each.count >= _ATTEMPTS for each in refusals):
            return releases.SOME_UNGUARDED
        return None

    def provider(self, slot: str) -> Provider | None:
        """An assistant may have one of its own."""
        own = (chain.log.provider for chain in self.flow.chains if chain.agent == slot)
        return next(filter(None, own), self.flow.log.provider)

    def window(self, model: str) -> int | None:
        return min(filter(None, (each.window for each in self._refusals(model))), default=None)

    def server(self, model: str) -> str | None:
        return next((each.server for each in self._refusals(model) if each.server), None)

    def tokens_a_minute(self, model: str) -> int | None:
        limits = (each.limit for each in self._failures(model) if each.kind == "rate")
        return min(filter(None, limits), default=None)

    def max_tokens(self, slot: str, model: str, traced: int | None) -> int | None:
        """A provider's row may have changed since, so a refusal's own number wins."""

        def quoted(of_slot: str = "") -> int | None:
            stated = (each.max_tokens for each in self._refusals(model, of_slot))
            return max(filter(None, stated), default=None)

        provider = self.provider(slot)
        row = provider.slot_for(slot) if provider else None
        if row and row.model and not is_same_model(row.model, model):
            row = None
        return quoted(slot) or traced or (row.max_tokens if row else quoted())

    def _refusals(self, model: str, slot: str = "") -> list[Failure]:
        return [each for each in self._failures(model, slot) if each.kind == "refused"]

    def _failures(self, model: str, slot: str = "") -> list[Failure]:
        return [
            each.failure
            for each in self.flow.log.failures
            if slot in ("", slot_of(each.sender))
            and (not each.model.name or is_same_model(each.model.name, model))
        ]
