"""What the operator has saved to choose from."""

from django.db import models

from summarizer.deployment.lineup import OWN
from summarizer.pentagi import catalogue
from summarizer.pentagi.settings import Preset


class SavedPreset(models.Model):
    name = models.CharField(max_length=60, unique=True)
    values = models.JSONField()
    models_query = models.TextField(blank=True)  # set for a whole deployment

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def preset(self) -> Preset:
        return Preset.from_values(self.values)


class OwnModel(models.Model):
    PREFIX = OWN

    name = models.CharField(max_length=200, unique=True)
    window = models.PositiveIntegerField()
    guard_window = models.PositiveIntegerField(null=True, blank=True)
    server = models.CharField(max_length=20, blank=True)
    max_tokens = models.PositiveIntegerField(null=True, blank=True)
    bytes_per_token = models.FloatField(null=True, blank=True)
    input_price = models.FloatField(null=True, blank=True)
    output_price = models.FloatField(null=True, blank=True)
    cache_read_price = models.FloatField(null=True, blank=True)
    cache_write_price = models.FloatField(null=True, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def as_model(self) -> catalogue.Model:
        prices = None
        if self.input_price is not None and self.output_price is not None:
            prices = catalogue.Prices(
                self.input_price, self.output_price, self.cache_read_price, self.cache_write_price
            )
        return catalogue.Model(
            self.name,
            self.window,
            self.guard_window,
            prices,
            max_tokens=self.max_tokens,
            bytes_per_token=self.bytes_per_token,
            server=self.server or None,
        )


class RememberedWindow(models.Model):
    """Of a model that flows ran on, and that neither the catalogue nor an own model knows."""

    provider = models.CharField(max_length=200, blank=True)
    model = models.CharField(max_length=200)
    window = models.PositiveIntegerField()
    guard = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("provider", "model", name="one_window_per_model")]

    def __str__(self) -> str:
        return f"{self.provider}/{self.model}"


class Tokenizer(models.Model):
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=32, unique=True)
    definition = models.BinaryField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
