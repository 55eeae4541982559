"""The PentAGI that the operator runs. There is one, unless they add another."""

from base64 import b64decode, b64encode

import msgspec
from django.db import models
from django.urls import reverse

from dashboard.encryption import EncryptedField, LostKeyError
from summarizer.deployment import stored
from summarizer.deployment.deployment import Deployment
from summarizer.pentagi.catalogue import Model


class Installation(models.Model):
    name = models.CharField(max_length=60, default="Your installation")
    values = models.JSONField(default=dict)  # named as changes are; empty until it is stated
    served = models.JSONField(default=dict)  # its own models, by name
    config_text = EncryptedField(blank=True, default="")  # the provider's YAML, in base64
    server_url = models.TextField(
        blank=True, default=""
    )  # offered in forms, and never used unasked
    is_confirmed = models.BooleanField(default=True)  # false while it may be a mix of flows
    deployed = models.DateTimeField(null=True)  # when the operator last said so
    last_flow_before = models.BigIntegerField(default=0)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("installation") + self.query

    @property
    def query(self) -> str:
        """What names this installation at the end of a URL."""
        return f"?of={self.pk}" if self.pk else ""

    @property
    def is_stated(self) -> bool:
        return bool(self.values)

    @property
    def stated(self) -> Deployment:
        """What the operator has said of it. With nothing stated, that is a blank deployment."""
        return stored.deployment_of(self.values, msgspec.convert(self.served, dict[str, Model]))

    def state(self, deployment: Deployment) -> None:
        self.values = stored.values_of(deployment)
        self.served = msgspec.to_builtins(deployment.own_models)

    @property
    def config(self) -> bytes | None:
        """The operator's YAML, to the byte. With its key lost, it is asked for like any other."""
        try:
            return b64decode(self.config_text) or None
        except LostKeyError:
            return None

    @config.setter
    def config(self, data: bytes | None) -> None:
        self.config_text = b64encode(data or b"").decode()
