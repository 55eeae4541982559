"""The forms of the installation's page."""

from collections.abc import Mapping
from typing import Any

from django import forms

from dashboard.connectors.model_servers.discovery import ModelServer
from dashboard.connectors.model_servers.kind import ListedModel
from dashboard.web.fields import NameField, TokensField
from dashboard.web.server_form import ServerForm
from summarizer import limits, units
from summarizer.chains.assumptions import RATIO
from summarizer.deployment import servers
from summarizer.deployment.applying import with_model_fields
from summarizer.deployment.deployment import Deployment
from summarizer.pentagi.catalogue import Model, Prices

_PRICES = ("input", "output", "cache_read", "cache_write")
_PLAIN = (
    *("window", "guard_window", "trained_length", "server"),
    *("parallel_slots", "max_tokens", "bytes_per_token"),
)
_SERVER_CHOICES = [("", "Not known"), *((key, kind.label) for key, kind in servers.SERVERS.items())]


def _price(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=100_000)


class ServedForm(forms.Form):
    """A model on the operator's own server."""

    name = NameField(
        label="Model",
        max_length=200,
        required=False,
        help_text="As the server's /v1/models lists it.",
    )
    window = TokensField(
        required=False, help_text="The window that it is served with, such as 32K."
    )
    guard_window = TokensField(
        label="Window that PentAGI knows",
        required=False,
        help_text="The one that /v1/models states, if any. It drives the guard of v2.2.",
    )
    trained_length = TokensField(
        required=False, help_text="Past it, a server's flag alone gives no larger window."
    )
    server = forms.ChoiceField(
        required=False,
        choices=_SERVER_CHOICES,
        help_text="The program that serves it.",
    )
    parallel_slots = forms.IntegerField(
        label="Requests that share its window",
        required=False,
        min_value=2,
        max_value=limits.NUMBER.most,
        help_text="llama.cpp's slots. Leave it empty if each request has a window of its own.",
    )
    max_tokens = TokensField(
        label="max_tokens",
        required=False,
        help_text="If every agent is to have the same on this model.",
    )
    bytes_per_token = forms.FloatField(
        required=False,
        min_value=RATIO.least,
        max_value=RATIO.most,
        help_text="Leave it empty, unless you have measured one ratio for all text.",
    )
    input = _price("Input, $ a million tokens")
    output = _price("Output")
    cache_read = _price("Cache read")
    cache_write = _price("Cache write")

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if any(given.get(name) is not None for name in _PRICES):
            for name in (name for name in _PRICES[:2] if given.get(name, 0) is None):
                self.add_error(name, "A cost needs both the input and the output price.")
        if given.get("window") and not given.get("name"):
            self.add_error("name", "Name the model that has this window.")
        was_the_window = given.get("guard_window") == self.initial.get("window")
        if was_the_window and "guard_window" not in self.changed_data:
            given["guard_window"] = given.get("guard_window") and given.get("window")
        return given

    def applied_to(self, deployment: Deployment) -> Deployment:
        """Make this form's edits, and no other change."""
        given, edited = self.cleaned_data, set(self.changed_data)
        name = self.initial.get("name") or given.get("name")
        if not name or not edited:
            return deployment
        if "window" in edited:
            edited.add("guard_window")
        fields = {field: given[field] or None for field in _PLAIN if field in edited}
        if not edited.isdisjoint(_PRICES):
            amounts = [given[kind] for kind in _PRICES]
            fields["prices"] = None if given["input"] is None else Prices(*amounts)
        return with_model_fields(deployment, name, label=given["name"] or name, **fields)


ServedForms = forms.formset_factory(ServedForm, extra=1, max_num=1000)


def initial_of(model: Model) -> Mapping[str, object]:
    prices = vars(model.prices) if model.prices else {}
    return {"name": model.label, **prices, **{field: getattr(model, field) for field in _PLAIN}}


class AskServerForm(ServerForm):
    """A server's address. It gains a question for whatever that server does not tell."""

    def has_answers_for(self, server: ModelServer, *, ask_for_model: bool) -> bool:
        """Add the questions that this server leaves open, and tell whether all are answered."""
        questions = {}
        if ask_for_model:
            questions["model"] = forms.ChoiceField(
                label="Model of your agents",
                required=False,
                choices=[*map(_model_choice, server.models), ("", "Leave them as they are")],
                help_text="It goes into every slot. You can then give each agent its own.",
            )
        if not server.key:
            questions["kind"] = forms.ChoiceField(
                label="Program that serves the model",
                required=False,
                choices=_SERVER_CHOICES,
                help_text="If it is not known, verdicts go by the strictest kind.",
            )
        self.fields.update(questions)
        if not all(name in self.data for name in questions):
            return False
        self.full_clean()
        return self.is_valid()

    @property
    def chosen_model(self) -> str:
        return str(self.cleaned_data.get("model", ""))

    @property
    def chosen_kind(self) -> str:
        return str(self.cleaned_data.get("kind", ""))


def _model_choice(model: ListedModel) -> tuple[str, str]:
    window = units.window(model.window) if model.window else "window not known"
    return model.name, f"{model.name} ({window})"
