"""The forms that store or fetch something."""

from django import forms

from dashboard.forms.fields import NameField, TokensField
from dashboard.models import Flow, SavedPreset
from dashboard.presenters.presets import is_reserved
from summarizer.catalogue import AGENTS


class FlowNameForm(forms.ModelForm[Flow]):
    name = NameField(max_length=200)

    class Meta:
        model = Flow
        fields = ["name"]


class WindowForm(forms.Form):
    provider = NameField(max_length=200, required=False)
    model = NameField(max_length=200, required=False)
    window = TokensField(required=False)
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
        if is_reserved(name) and name != self.instance.name:
            raise forms.ValidationError("That name is taken by a built-in preset.")
        return name
