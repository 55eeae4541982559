"""PentAGI databases that flows are read from."""

from django.db import models

from dashboard.encryption import EncryptedField


class Connection(models.Model):
    """A PentAGI database. Following needs the password after a restart, so it is kept."""

    label = models.CharField(max_length=400)
    url = EncryptedField()
    schema = models.CharField(max_length=63)

    def __str__(self) -> str:
        return self.label

    def followed_ids(self) -> set[int | None]:
        """As PentAGI numbers its flows."""
        return set(self.flow_set.filter(following=True).values_list("pentagi_id", flat=True))
