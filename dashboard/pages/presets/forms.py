"""The form that names a preset."""

from django import forms

from dashboard.models import SavedPreset
from dashboard.state.presets import is_reserved
from dashboard.web.fields import NameField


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
