"""What a flow's own record states of the deployment that it ran under. None is "not stated"."""

from collections import Counter

from propcache.api import cached_property

from summarizer.flows.parsed import ParsedFlow
from summarizer.pentagi import releases
from summarizer.pentagi.catalogue import slot_of
from summarizer.pentagi.model_names import is_same_model
from summarizer.pentagi.releases import Release
from summarizer.pentagi.settings import ROLES, Preset, variables_of
from summarizer.record.run_log import GUARD, Failure, FlowFailure, ModelName, Provider

_ATTEMPTS = 3  # at a refused call, by the releases that have no guard


class Record:
    def __init__(self, flow: ParsedFlow) -> None:
        self.flow = flow

    @cached_property
    def settings(self) -> dict[str, int]:
        """The likeliest settings, by variable.

        A role that made no summary, and would make none by default, tells nothing.
        """
        found = self.flow.calibration.as_it_ran or {}
        told: dict[str, int] = {}
        for role in ROLES if found else ():
            variables = variables_of(role)
            acted = any(chain.log.summaries for chain in self.flow.chains if chain.role == role)
            if acted or any(found[variable.name] != variable.default for variable in variables):
                told |= {variable.name: found[variable.name] for variable in variables}
        return told

    def ruled_out(self, settings: Preset) -> list[str]:
        """List the variables whose value would have made other summaries than the run did."""
        calibration, values = self.flow.calibration, settings.values()
        ruled_out = []
        for name, likeliest in (calibration.as_it_ran or {}).items():
            least, most = calibration.spans.get(name, (likeliest, likeliest))
            if values[name] != likeliest and not least <= values[name] <= most:
                ruled_out.append(name)
        return ruled_out

    def model_in(self, slot: str) -> ModelName:
        """Return the model that last served a slot.

        For a slot that the flow never used, that is the one in its provider's row, or else the
        one that made the most calls.
        """
        if used := self._uses.get(slot):
            return used[-1][0]
        provider = self.provider(slot)
        row = provider.slot_for(slot) if provider else None
        usual = self._usual_model
        return ModelName(usual.provider, row.model) if row and row.model else usual

    @cached_property
    def _uses(self) -> dict[str, list[tuple[ModelName, int | None]]]:
        """The model of each chain and exchange, with the max_tokens that a trace shows, by slot."""
        logs = [(sent.kind, sent.model, sent.max_tokens) for sent in self.flow.log.exchanges]
        logs += [(chain.agent, chain.log.model, chain.log.max_tokens) for chain in self.flow.chains]
        uses: dict[str, list[tuple[ModelName, int | None]]] = {}
        for sender, model, max_tokens in logs:
            if model.name or max_tokens:
                uses.setdefault(slot_of(sender), []).append((model, max_tokens))
        return uses

    @cached_property
    def _usual_model(self) -> ModelName:
        calls: Counter[ModelName] = Counter()
        for chain in self.flow.chains:
            calls[chain.log.model] += len(chain.history.turns)
        return calls.most_common(1)[0][0] if calls else ModelName()

    @cached_property
    def release(self) -> Release | None:
        version = self.flow.log.schema_version
        if version and (by_schema := releases.with_schema(version)):
            return by_schema
        for failed in self.flow.failed_calls:
            if failed.failure.release:
                return releases.RELEASES[failed.failure.release]
        refusals = (chain.log.failure for chain in self.flow.chains)
        if any(
            failure and failure.kind == "refused" and failure.count >= _ATTEMPTS
            for failure in refusals
        ):
            return releases.SOME_UNGUARDED
        return None

    def provider(self, slot: str) -> Provider | None:
        """Return the provider of a slot. An assistant may have one of its own."""
        own = (chain.log.provider for chain in self.flow.chains if chain.agent == slot)
        return next(filter(None, own), self.flow.log.provider)

    def window(self, model: str) -> int | None:
        return min(
            filter(None, (failure.window for failure in self._refusals(model))), default=None
        )

    def guard_window(self, model: str) -> int | None:
        """Return the window that PentAGI knew, where its guard refused a call."""
        windows = (refusal.window for refusal in self._refusals(model) if refusal.cause == GUARD)
        return min(filter(None, windows), default=None)

    def input_limit(self, model: str) -> int | None:
        limits = (refusal.input_limit for refusal in self._refusals(model))
        return min(filter(None, limits), default=None)

    def max_tokens_limit(self, model: str) -> int | None:
        limits = (refusal.output_limit for refusal in self._refusals(model))
        return min(filter(None, limits), default=None)

    def server(self, model: str) -> str | None:
        return next((failure.server for failure in self._refusals(model) if failure.server), None)

    def tokens_a_minute(self, model: str) -> int | None:
        limits = (failure.limit for failure in self._failures(model) if failure.kind == "rate")
        return min(filter(None, limits), default=None)

    def max_tokens(self, slot: str, model: str) -> int | None:
        """Return what a slot sent. A provider's row may have changed since, so it comes last."""
        sent = (tokens for used, tokens in self._uses.get(slot, ()) if used.name == model)
        traced = max(filter(None, sent), default=None)  # the guard may have lowered the others

        def quoted(of_slot: str = "") -> int | None:
            stated = (failure.max_tokens for failure in self._refusals(model, of_slot))
            return max(filter(None, stated), default=None)

        provider = self.provider(slot)
        row = provider.slot_for(slot) if provider else None
        if row and row.model and not is_same_model(row.model, model):
            row = None
        return quoted(slot) or traced or (row.max_tokens if row else quoted())

    def _refusals(self, model: str, slot: str = "") -> list[Failure]:
        return [failure for failure in self._failures(model, slot) if failure.kind == "refused"]

    def _failures(self, model: str, slot: str = "") -> list[Failure]:
        of_model = self.failures_of(model)
        return [failed.failure for failed in of_model if slot in ("", slot_of(failed.sender))]

    def failures_of(self, model: str) -> list[FlowFailure]:
        return [
            failed
            for failed in self.flow.failed_calls
            if not failed.model.name or is_same_model(failed.model.name, model)
        ]
