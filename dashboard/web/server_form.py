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
