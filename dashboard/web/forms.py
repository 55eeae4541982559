"""The forms that store or fetch something."""

from django import forms

from dashboard.models import Flow
from dashboard.web.fields import NameField
from summarizer.pentagi.catalogue import AGENTS


class FlowNameForm(forms.ModelForm[Flow]):
    name = NameField(max_length=200)

    class Meta:
        model = Flow
        fields = ["name"]


class AgentForm(forms.Form):
    agent = forms.ChoiceField(choices=[(name, name) for name in AGENTS])
