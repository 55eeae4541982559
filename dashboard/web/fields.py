from typing import Any

from django import forms

from summarizer import limits, units
from summarizer.condensing.http import checked_url
from summarizer.errors import InputError


class TokensField(forms.IntegerField):
    """Also takes 32K and 32,768, as model cards write them."""

    widget = forms.TextInput(attrs={"inputmode": "numeric"})
    default_error_messages = {"invalid": "Give a number of tokens, such as 32768 or 32K."}

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=limits.NUMBER.most, **options)

    def to_python(self, value: Any) -> int | None:
        text = "" if value is None else str(value).strip()
        return super().to_python(units.parse_tokens(text) or text)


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
