"""The query string of a flow's pages: settings, model and assumptions."""

import difflib
from collections.abc import Mapping

from django import forms
from django.http import QueryDict

from dashboard.forms.fields import TokensField, VariableField
from dashboard.models import Tokenizer
from summarizer.assumptions import NUMBERS, Number
from summarizer.catalogue import Lineup
from summarizer.settings import VARIABLES
from summarizer.tokens import tokenizer as tokenizers

MOST_EXTRA_MODELS = 8


class ScenarioForm(forms.Form):
    model = forms.CharField(required=False)
    window = TokensField(required=False)
    guard = forms.NullBooleanField()
    restore = forms.NullBooleanField()
    tokenizer = forms.ModelChoiceField(
        Tokenizer.objects.defer("definition"),
        required=False,
        error_messages={"invalid_choice": "That tokenizer has been removed."},
    )
    also = forms.Field(label="Added model", required=False, widget=forms.MultipleHiddenInput)
    standard = forms.NullBooleanField()

    def __init__(self, query: QueryDict, lineups: Mapping[str, Lineup]) -> None:
        super().__init__(query)
        self.lineups = lineups
        for variable in VARIABLES:
            self.fields[variable.name] = VariableField(variable)
            self.fields[variable.name].label = variable.name
        for number in NUMBERS:
            self.fields[number.name] = _number_field(number)

    def clean_model(self) -> str:
        return self._known(self.cleaned_data["model"]) if self.cleaned_data["model"] else ""

    def clean_also(self) -> list[str]:
        keys = dict.fromkeys(key.strip() for key in self.cleaned_data["also"] or [] if key.strip())
        if len(keys) > MOST_EXTRA_MODELS:
            raise forms.ValidationError(f"Add at most {MOST_EXTRA_MODELS} models.")
        return [self._known(key) for key in keys]

    def clean_tokenizer(self) -> Tokenizer | None:
        tokenizer: Tokenizer | None = self.cleaned_data["tokenizer"]
        if tokenizer and not tokenizers.is_available():
            raise forms.ValidationError(tokenizers.MISSING)
        return tokenizer

    def faulty_labels(self) -> list[str]:
        return [str(self[name].label) for name in self.errors]

    def model_key(self, name: str) -> str | None:
        """The provider may be left out where only one has a model of that name."""
        matches = [name] if name in self.lineups else self._named(name)
        return matches[0] if len(matches) == 1 else None

    def _named(self, name: str) -> list[str]:
        ending = f"/{name.strip().lower()}"
        return [key for key in self.lineups if f"/{key.lower()}".endswith(ending)]

    def _known(self, name: str) -> str:
        if key := self.model_key(name):
            return key
        if several := self._named(name):
            raise forms.ValidationError(f"Which one: {' or '.join(several)}?")
        close = difflib.get_close_matches(name[:100], self.lineups, n=1, cutoff=0.5)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise forms.ValidationError(
            f"No model has that name. {hint}For Ollama or another server of your own, "
            "type its window, or add it under Models."
        )


def _number_field(number: Number) -> forms.Field:
    field = forms.IntegerField if number.is_whole else forms.FloatField
    return field(required=False, label=number.label, min_value=number.least, max_value=number.most)  # type: ignore[arg-type]
