"""The URL is the state. This reads it, replays it, and writes the links that keep it."""

from dataclasses import fields
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse

from dashboard import lineups
from dashboard.forms.fields import first_error, whole_number
from dashboard.forms.scenario import MOST_EXTRA_MODELS, ScenarioForm
from dashboard.models import Flow, Job, Tokenizer
from dashboard.storage import model_runs
from dashboard.storage.loading import load_chains
from summarizer import catalogue
from summarizer.analysis.measures import ChainResult, FlowResult, cached_replay, evaluate
from summarizer.analysis.scenario import Chain, Scenario
from summarizer.assumptions import Assumptions
from summarizer.catalogue import Lineup
from summarizer.chains.history import History
from summarizer.engine.replay import Plan, Replay, Watcher, replay
from summarizer.errors import InputError
from summarizer.settings import BY_NAME, DEFAULT_PRESET, Preset

Params = dict[str, Any]
NEWEST = "newest"  # the call that moves on with a live flow


def preset_params(preset: Preset) -> Params:
    return {each.name: each.spell(preset[each]) for each in preset.changes_from(DEFAULT_PRESET)}


class State:
    """A value that is bad counts as not given, and the form has the message."""

    def __init__(self, flow: Flow, query: QueryDict) -> None:
        self.flow = flow
        self.lineups = lineups.all_lineups()
        self.query = query.copy()
        if "model" not in query and "window" not in query:
            self.query.update(self.own_choice)
        self.form = ScenarioForm(self.query, self.lineups)
        self.form.is_valid()
        self.given = self.form.cleaned_data
        self.tokenizer: Tokenizer | None = self.given.get("tokenizer")
        self.scenario = Scenario(
            Preset.from_values({name: self.given[name] for name in BY_NAME if name in self.given}),
            self._lineup(),
            Assumptions(**{each.name: self.given.get(each.name) for each in fields(Assumptions)}),
        )

    @classmethod
    def of(cls, request: HttpRequest, flow_id: int) -> "State":
        return cls(get_object_or_404(Flow, pk=flow_id), request.GET)

    def checked(self) -> "State":
        if self.form.errors:
            raise InputError(first_error(self.form))
        return self

    @cached_property
    def own_choice(self) -> dict[str, str]:
        return lineups.flows_own_choice(self.flow, self.lineups)

    def _lineup(self) -> Lineup:
        if self.given.get("model"):
            return self.lineups[self.given["model"]]
        if self.given.get("window"):
            return catalogue.with_window(self.given["window"], bool(self.given["guard"]))
        return catalogue.NO_WINDOW

    @property
    def extra_models(self) -> list[str]:
        """Read past the form, so that one mistyped name does not drop those already chosen."""
        keys = filter(None, map(self.form.model_key, self.query.getlist("also")))
        return list(dict.fromkeys(keys))[:MOST_EXTRA_MODELS]

    @cached_property
    def side_by_side(self) -> list[Lineup]:
        """The chosen model first, then those to set beside it."""
        shown = [self.scenario.lineup, *(self.lineups[key] for key in self.extra_models)]
        if self.given["standard"] is not False:
            shown += lineups.STANDARD
        return list(dict.fromkeys(lineup for lineup in shown if lineup.model.window))

    @cached_property
    def chains(self) -> list[Chain]:
        return load_chains(self.flow, self.tokenizer)

    @cached_property
    def run(self) -> Job | None:
        """The run with a real model that the URL asks for."""
        run_id = whole_number(self.query.get("run"))
        runs = self.flow.jobs.filter(kind=Job.Kind.MODEL, state=Job.State.DONE)
        return runs.filter(pk=run_id).first() if run_id else None

    @cached_property
    def real_chain(self) -> Chain | None:
        """The run's chain, for as long as the settings are those that it ran with."""
        chain = next((c for c in self.chains if self.run and c.id == self.run.chain_id), None)
        if (
            self.run
            and chain
            and model_runs.was_run_with(self.run, self.scenario.setup(chain).plan)
        ):
            return chain
        return None

    def _replay(self, history: History, plan: Plan, watch: Watcher | None = None) -> Replay:
        if self.run and self.real_chain and history is self.real_chain.history:
            return model_runs.play_back(self.run, history, plan, watch)
        return replay(history, plan, watch=watch) if watch else cached_replay(history, plan)

    def watch(self, result: ChainResult, watcher: Watcher) -> None:
        """A replay keeps only totals. Running it again is cheaper than keeping every call."""
        self._replay(result.chain.history, result.setup.plan, watcher)

    @cached_property
    def result(self) -> FlowResult:
        return evaluate(self.chains, self.scenario, self._replay)

    @cached_property
    def pinned_chain(self) -> Chain | None:
        chain_id = whole_number(self.query.get("chain"))
        return next((chain for chain in self.chains if chain.id == chain_id), None)

    @cached_property
    def selected(self) -> ChainResult | None:
        """The chain that the URL names, or else the worst."""
        if self.pinned_chain:
            return evaluate([self.pinned_chain], self.scenario, self._replay).chains[0]
        return next(iter(self.result.worst_first), None)

    @property
    def _asked_call(self) -> int | str | None:
        """A link from another flow names a chain, and so a call, that this one lacks."""
        if self.query.get("chain") and not self.pinned_chain:
            return None
        asked = self.query.get("call")
        return NEWEST if asked == NEWEST else whole_number(asked)

    @property
    def call(self) -> int:
        """From 0. The URL counts from 1, as the page does."""
        if not self.selected:
            return 0
        asked, last = self._asked_call, max(1, self.selected.calls)
        if not asked:
            return self.selected.worst_call
        return (min(asked, last) if isinstance(asked, int) else last) - 1

    @cached_property
    def params(self) -> Params:
        """The shortest query that gives this state."""
        given = self.given
        params: Params = {"model": given.get("model", "")}
        if not given.get("model") and given.get("window"):
            params = {"window": given["window"], "guard": "true" if given["guard"] else None}
        elif not given.get("model") and not self.own_choice:
            params = {}
        params |= preset_params(self.scenario.preset)
        params |= {name: str(value).lower() for name, value in self.scenario.typed.given().items()}
        params |= {
            "tokenizer": self.tokenizer.pk if self.tokenizer else None,
            "also": self.extra_models or None,
            "standard": "false" if given["standard"] is False else None,
            "chain": self.pinned_chain and self.pinned_chain.id,
            "call": self._asked_call,
            "run": self.run and self.run.pk,
        }
        return {name: value for name, value in params.items() if value is not None}

    def encoded(self, preset: Preset | None = None, **changes: Any) -> str:
        params = self.params
        if preset:
            kept = {name: value for name, value in params.items() if name not in BY_NAME}
            params = kept | preset_params(preset) | {"run": None}
        params = {name: value for name, value in (params | changes).items() if value is not None}
        return urlencode(params, doseq=True, safe="/")

    def link(self, page: str = "workbench", preset: Preset | None = None, **changes: Any) -> str:
        query = self.encoded(preset, **changes)
        return reverse(page, args=[self.flow.pk]) + (f"?{query}" if query else "")

    def hidden_fields(self, *without: str) -> list[tuple[str, str]]:
        """For a form that edits part of the state and must keep the rest."""
        query = QueryDict(self.encoded(None, **dict.fromkeys(without)))
        return [(name, value) for name, values in query.lists() for value in values]
