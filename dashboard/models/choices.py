"""What the operator has saved to choose from."""

from django.db import models

from summarizer.pentagi.settings import Preset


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
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=32, unique=True)
    definition = models.BinaryField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
