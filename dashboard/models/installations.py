"""The PentAGI that the operator runs. There is one, unless they add another."""

from dataclasses import replace

import msgspec
from django.db import models
from django.urls import reverse
from propcache.api import cached_property

from summarizer.deployment import installation
from summarizer.deployment.query import parse_scenario, scenario_params
from summarizer.deployment.scenario import Scenario
from summarizer.pentagi.catalogue import Model


class Installation(models.Model):
    name = models.CharField(max_length=60, default="Your installation")
    values = models.JSONField(default=dict)  # named as in a query string
    served = models.JSONField(default=dict)  # its own models, by name
    config = models.BinaryField(null=True)  # the provider's YAML, with no key
    config_path = models.CharField(max_length=500, blank=True)
    deployed = models.DateTimeField(null=True)  # when the operator last said so
    last_flow_before = models.BigIntegerField(default=0)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("installation") + (f"?of={self.pk}" if self.pk else "")

    @cached_property
    def known(self) -> installation.Installation:
        served = installation.Installation(
            models=msgspec.convert(self.served, dict[str, Model]),
            config=bytes(self.config) if self.config else None,
            config_path=self.config_path,
        )
        its, _ = parse_scenario(self.values, served)
        return replace(served, preset=its.preset, lineup=its.lineup, pentagi=its.pentagi)

    def take(self, known: installation.Installation) -> None:
        self.values = scenario_params(Scenario(known.preset, known.lineup, pentagi=known.pentagi))
        self.served = msgspec.to_builtins(known.models)
        self.config, self.config_path = known.config, known.config_path
        self.__dict__.pop("known", None)
