"""The form that names PentAGI's database."""

from django import forms

from dashboard.web.fields import NameField, SecretField


class ConnectionForm(forms.Form):
    url = SecretField(
        label="Connection URL",
        max_length=2000,
        help_text="Such as postgresql://postgres:PASSWORD@127.0.0.1:5432/pentagidb",
    )
    schema = NameField(
        max_length=63, required=False, help_text="PentAGI's TENANT_ID, if it has one. Else public."
    )
