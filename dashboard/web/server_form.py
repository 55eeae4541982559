"""The form that says where the operator's model server is. Several pages ask for that."""

from django import forms

from dashboard.web.fields import EndpointField, SecretField


class ServerForm(forms.Form):
    url = EndpointField(
        label="Address",
        help_text="As this machine reaches it, such as http://localhost:11434 or http://gpu:8000.",
    )
    api_key = SecretField(
        label="API key", required=False, help_text="If the server needs one. It is not kept."
    )

    def clean_api_key(self) -> str:
        key: str = self.cleaned_data["api_key"]
        if not (key.isascii() and key.isprintable()):
            raise forms.ValidationError("It has characters that a header cannot hold.")
        return key
