"""The forms of the Models page."""

from typing import Any

from django import forms

from dashboard.connectors.model_servers import SERVERS
from dashboard.models import OwnModel
from dashboard.web.fields import EndpointField, NameField, SecretField, TokensField
from summarizer.chains.assumptions import RATIO
from summarizer.deployment import servers


def _price(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=0, max_value=100_000)


class OwnModelForm(forms.ModelForm[OwnModel]):
    name = NameField(max_length=200, help_text="A flow that ran on this name opens with it.")
    window = TokensField(label="Real window, tokens", help_text="What the server really serves.")
    guard_window = TokensField(
        label="Window that PentAGI knows",
        required=False,
        help_text="Blank means no guard, as for Ollama, Azure, llama.cpp and LM Studio.",
    )
    server = forms.ChoiceField(
        required=False,
        choices=[("", "Not given"), *((key, its.label) for key, its in servers.SERVERS.items())],
        help_text="Most refuse a prompt that is too long. Ollama cuts it in silence.",
    )
    max_tokens = TokensField(
        label="max_tokens",
        required=False,
        help_text="Blank takes PentAGI's default for each agent.",
    )
    bytes_per_token = forms.FloatField(
        required=False,
        min_value=RATIO.least,
        max_value=RATIO.most,
        help_text="About 3.6 for Llama 3, 3.2 for Qwen and 3.0 for Mistral.",
    )
    input_price = _price("Input")
    output_price = _price("Output")
    cache_read_price = _price("Cache read")
    cache_write_price = _price("Cache write")

    class Meta:
        model = OwnModel
        fields = [
            *("name", "window", "guard_window", "server", "max_tokens", "bytes_per_token"),
            *("input_price", "output_price", "cache_read_price", "cache_write_price"),
        ]

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        if any(cleaned.get(name) is not None for name in self.fields if name.endswith("_price")):
            for name in ("input_price", "output_price"):
                if name in cleaned and cleaned[name] is None:
                    self.add_error(name, "A cost needs both the input and the output price.")
        return super().clean() or cleaned


class DiscoverForm(forms.Form):
    kind = forms.ChoiceField(
        label="Kind of server", choices=[(key, label) for key, (label, _) in SERVERS.items()]
    )
    url = EndpointField(
        label="Address",
        help_text="Such as http://localhost:11434 (Ollama) or http://gpu:8000/v1 (vLLM).",
    )
    api_key = SecretField(label="API key", required=False, help_text="Used once, and not stored.")
