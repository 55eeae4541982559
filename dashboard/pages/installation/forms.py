"""The forms of the installation's page."""

from collections.abc import Mapping
from typing import Any

from django import forms

from dashboard.connectors.model_servers import SERVERS
from dashboard.web.fields import EndpointField, NameField, SecretField, TokensField
from summarizer.chains.assumptions import RATIO
from summarizer.deployment import servers
from summarizer.pentagi.catalogue import Model, Prices

_PRICES = ("input", "output", "cache_read", "cache_write")
_PLAIN = ("window", "guard_window", "server", "max_tokens", "bytes_per_token")


def _price(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=100_000)


class ServedForm(forms.Form):
    """A model on the operator's own server. With no window, it is not kept."""

    name = NameField(label="Model", max_length=200, required=False)
    window = TokensField(required=False)
    guard_window = TokensField(label="Window that PentAGI knows", required=False)
    server = forms.ChoiceField(
        required=False,
        choices=[
            ("", "The installation's"),
            *((k, its.label) for k, its in servers.SERVERS.items()),
        ],
    )
    max_tokens = TokensField(label="max_tokens", required=False)
    bytes_per_token = forms.FloatField(required=False, min_value=RATIO.least, max_value=RATIO.most)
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
        if "guard_window" not in self.changed_data and given.get(
            "guard_window"
        ) == self.initial.get("window"):
            given["guard_window"] = given.get("guard_window") and given.get("window")
        return given

    @property
    def model(self) -> Model | None:
        given = self.cleaned_data
        if not given.get("window"):
            return None
        prices = None if given["input"] is None else Prices(*(given[name] for name in _PRICES))
        plain: dict[str, Any] = {name: given[name] or None for name in _PLAIN}
        return Model(given["name"], prices=prices, **plain)


ServedForms = forms.formset_factory(ServedForm, extra=1, max_num=1000)


def initial_of(name: str, model: Model | None) -> Mapping[str, object]:
    prices = vars(model.prices) if model and model.prices else {}
    return {"name": name, **prices, **{key: getattr(model, key, None) for key in _PLAIN}}


class DiscoverForm(forms.Form):
    kind = forms.ChoiceField(
        label="Kind of server", choices=[(key, label) for key, (label, _) in SERVERS.items()]
    )
    url = EndpointField(
        label="Address",
        help_text="Such as http://localhost:11434 (Ollama) or http://gpu:8000/v1 (vLLM).",
    )
    api_key = SecretField(label="API key", required=False, help_text="Used once, and not stored.")
