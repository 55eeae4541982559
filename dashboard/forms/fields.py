import re
from typing import Any

from django import forms

from summarizer import limits, units
from summarizer.endpoints.http import checked_url
from summarizer.errors import InputError
from summarizer.settings import Variable


class VariableField(forms.CharField):
    def __init__(self, variable: Variable) -> None:
        super().__init__(required=False)
        self.variable = variable

    def clean(self, value: Any) -> int:
        try:
            return self.variable.parse(super().clean(value))
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class TokensField(forms.IntegerField):
    """Also takes 32K and 32,768, as model cards write them."""

    widget = forms.TextInput(attrs={"inputmode": "numeric"})
    default_error_messages = {"invalid": "Give a number of tokens, such as 32768 or 32K."}

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=limits.NUMBER.most, **options)

    def to_python(self, value: Any) -> int | None:
        text = "" if value is None else str(value).strip()
        if found := re.fullmatch(r"([0-9]{1,9}) ?[kK]", text):
            return int(found[1]) * 1024
        if re.fullmatch(r"[0-9]{1,3}([,. ][0-9]{3})+", text):
            text = re.sub("[^0-9]", "", text)
        return super().to_python(text)


class NameField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return units.one_line(super().to_python(value) or "", 1000)


class EndpointField(forms.CharField):
    def to_python(self, value: Any) -> str:
        text = super().to_python(value)
        try:
            return checked_url(text) if text else ""
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class SecretField(forms.CharField):
    """Never sent back to the browser. After a failure, htmx leaves what was typed in place."""

    widget = forms.PasswordInput(attrs={"autocomplete": "off", "hx-preserve": True})


def first_error(form: forms.BaseForm) -> str:
    name, errors = next(iter(form.errors.items()))
    label = form[name].label if name in form.fields else ""
    return f"{label}: {errors[0]}" if label else str(errors[0])


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 19 else None
