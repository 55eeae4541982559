"""Form fields and parsers that several pages share."""

from collections.abc import Callable
from typing import Any, TypeVar

from django import forms

from summarizer import units
from summarizer.condensing.http import checked_url
from summarizer.deployment.query import parse_window
from summarizer.errors import InputError

T = TypeVar("T")


class TokensField(forms.Field):
    widget = forms.TextInput(attrs={"inputmode": "numeric"})

    def to_python(self, value: Any) -> int | None:
        return _parsed(parse_window, value)


class NameField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return units.one_line(super().to_python(value) or "", 1000)


class EndpointField(forms.Field):
    def to_python(self, value: Any) -> str | None:
        return _parsed(checked_url, value)


def _parsed(parse: Callable[[str], T], value: Any) -> T | None:
    text = "" if value is None else str(value).strip()
    try:
        return parse(text) if text else None
    except InputError as error:
        raise forms.ValidationError(str(error)) from None


class SecretField(forms.CharField):
    """A field whose value is never sent back to the browser."""

    widget = forms.PasswordInput(attrs={"autocomplete": "off", "hx-preserve": True})


def first_error(form: forms.BaseForm) -> str:
    name, errors = next(iter(form.errors.items()))
    label = form[name].label if name in form.fields else ""
    return f"{label}: {errors[0]}" if label else str(errors[0])


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 19 else None
