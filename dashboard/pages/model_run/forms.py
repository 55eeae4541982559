"""The form that starts a run with a real model."""

from django import forms

from dashboard.web.fields import EndpointField, NameField, TokensField


class ModelRunForm(forms.Form):
    url = EndpointField(
        label="Endpoint",
        help_text="Any OpenAI-compatible address, such as http://localhost:11434/v1 for Ollama.",
    )
    summarizer = NameField(label="Model", max_length=200, help_text="As that endpoint names it.")
    max_tokens = TokensField(label="max_tokens", initial=8192, help_text="PentAGI's usual is 8192.")
    timeout = forms.IntegerField(
        label="Time-out of one call, seconds", initial=300, min_value=1, max_value=3600
    )
