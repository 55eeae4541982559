"""The forms of the page for streaming."""

from django import forms

from dashboard.connectors.receivers import receivers_in
from dashboard.web.fields import NameField, SecretField

_A_CENTURY = 36_500


class TokenForm(forms.Form):
    name = NameField(
        label="Name of the token",
        max_length=60,
        initial="PentAGI",
        help_text="Its flows are named after it.",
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


class AlertsForm(forms.Form):
    alert_url = SecretField(
        label="Apprise URLs",
        max_length=2000,
        required=False,
        help_text="Give one, or several with spaces between them. They replace the saved ones, "
        "and are kept encrypted.",
    )
    dollars = forms.FloatField(
        label="Also tell me when a flow costs more than, in dollars",
        required=False,
        min_value=0.001,
    )
    with_titles = forms.BooleanField(
        label="With each flow's title, which may name a target", required=False
    )

    def clean_alert_url(self) -> str:
        urls: str = self.cleaned_data["alert_url"]
        receivers = receivers_in(urls)
        unknown = [place for place, receiver in enumerate(receivers, 1) if not receiver.is_valid]
        if unknown or (urls and not receivers):
            which = f" (number {unknown[0]} of those given)" if len(receivers) > 1 else ""
            raise forms.ValidationError(
                f"Apprise knows no such URL{which}. A plain webhook is json://host/path."
            )
        return urls
