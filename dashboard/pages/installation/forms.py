"""The forms of the installation's page."""

from collections.abc import Mapping
from typing import Any

from django import forms

from dashboard.connectors.model_servers import SERVERS
from dashboard.web.fields import EndpointField, NameField, SecretField, TokensField
from summarizer.chains.assumptions import RATIO
from summarizer.deployment import servers
from summarizer.deployment.applying import with_model_fields
from summarizer.deployment.deployment import Deployment
from summarizer.pentagi.catalogue import Model, Prices

_PRICES = ("input", "output", "cache_read", "cache_write")
_PLAIN = ("window", "guard_window", "server", "max_tokens", "bytes_per_token")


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
    server = forms.ChoiceField(
        required=False,
        choices=[("", "Not known"), *((key, kind.label) for key, kind in servers.SERVERS.items())],
        help_text="The program that serves it.",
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


class DiscoverForm(forms.Form):
    kind = forms.ChoiceField(
        label="Kind of server", choices=[(key, label) for key, (label, _) in SERVERS.items()]
    )
    url = EndpointField(
        label="Address",
        help_text="Such as http://localhost:11434 (Ollama) or http://gpu:8000/v1 (vLLM).",
    )
    api_key = SecretField(label="API key", required=False, help_text="Used once, and not stored.")
