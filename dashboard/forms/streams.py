"""The forms of the page for streaming."""

from django import forms

from dashboard.forms.fields import NameField


class TokenForm(forms.Form):
    name = NameField(label="Name of the token", max_length=60, initial="My script")
