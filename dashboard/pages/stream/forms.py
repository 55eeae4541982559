"""The forms of the page for streaming."""

from django import forms

from dashboard.web.fields import NameField

_A_CENTURY = 36_500


class TokenForm(forms.Form):
    name = NameField(
        label="Name of the token",
        max_length=60,
        initial="PentAGI",
        help_text="Make one for each installation or script. Its flows are named after it.",
    )


class RetentionForm(forms.Form):
    days = forms.IntegerField(
        label="Days to keep a streamed flow",
        min_value=1,
        max_value=_A_CENTURY,
        required=False,
        widget=forms.NumberInput(attrs={"placeholder": "For good"}),
        help_text="Counted from its last change. Then it is deleted, with all its text.",
    )
