"""What the operator has saved to choose from."""

import msgspec
from django.db import models

from summarizer.pentagi.settings import Preset
from summarizer.tokens.counting import BY_TOKENIZER, Counting


class SavedPreset(models.Model):
    name = models.CharField(max_length=60, unique=True)
    values = models.JSONField()
    models_query = models.TextField(blank=True)  # its model, window or max_tokens, if any

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def preset(self) -> Preset:
        return Preset.from_values(self.values)


class Tokenizer(models.Model):
    """What counts tokens in place of the estimate: a tokenizer.json, or a model on a server."""

    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=32, unique=True)
    definition = models.BinaryField()  # empty for a server
    server = models.JSONField(null=True)  # a `Counting`, if a server counted

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def counting(self) -> Counting:
        return msgspec.convert(self.server, Counting) if self.server else BY_TOKENIZER
