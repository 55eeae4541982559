"""The forms that store or fetch something."""

from typing import Any

from django import forms

from dashboard.forms.fields import EndpointField, NameField, SecretField, TokensField
from dashboard.models import Flow, OwnModel, SavedPreset
from dashboard.outside.model_servers import SERVERS
from summarizer.assumptions import RATIO
from summarizer.catalogue import AGENTS

BUILT_IN_PRESET = "PentAGI's defaults"
CURRENT_PRESET = "Current settings"
NO_SUMMARIZING = "No summarizing"


class FlowNameForm(forms.ModelForm[Flow]):
    name = NameField(max_length=200)

    class Meta:
        model = Flow
        fields = ["name"]


class WindowForm(forms.Form):
    window = TokensField()
    guard = forms.BooleanField(required=False)


class AgentForm(forms.Form):
    agent = forms.ChoiceField(choices=[(name, name) for name in AGENTS])


class PresetNameForm(forms.ModelForm[SavedPreset]):
    name = NameField(
        max_length=60, error_messages={"unique": "Another preset has that name already."}
    )

    class Meta:
        model = SavedPreset
        fields = ["name"]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name in (BUILT_IN_PRESET, CURRENT_PRESET, NO_SUMMARIZING):
            raise forms.ValidationError("That name is taken by a built-in preset.")
        return name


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
            *("name", "window", "guard_window", "max_tokens", "bytes_per_token"),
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


class ConnectionForm(forms.Form):
    url = SecretField(
        label="Connection URL",
        max_length=2000,
        help_text="Such as postgresql://postgres:PASSWORD@127.0.0.1:5432/pentagidb",
    )
    schema = NameField(
        max_length=63, required=False, help_text="PentAGI's TENANT_ID, if it has one. Else public."
    )


class TokenForm(forms.Form):
    name = NameField(label="Name of the token", max_length=60, initial="My script")


class RealRunForm(forms.Form):
    url = EndpointField(
        label="Endpoint",
        help_text="Any OpenAI-compatible address, such as http://localhost:11434/v1 for Ollama.",
    )
    summarizer = NameField(label="Model", max_length=200, help_text="As that endpoint names it.")
    max_tokens = TokensField(label="max_tokens", initial=8192, help_text="PentAGI's usual is 8192.")
    timeout = forms.IntegerField(
        label="Time-out of one call, seconds", initial=300, min_value=1, max_value=3600
    )
