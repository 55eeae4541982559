"""PentAGI databases that flows are read from."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from dashboard.encryption import EncryptedField

_OVERDUE = timedelta(seconds=15)


class Connection(models.Model):
    """A PentAGI database. Following needs the password after a restart, so it is kept."""

    label = models.CharField(max_length=400)
    url = EncryptedField()
    schema = models.CharField(max_length=63)
    seen = models.JSONField(null=True)  # the flows that are not new, as PentAGI numbers them
    checked = models.DateTimeField(null=True)  # its last good read
    problem = models.TextField(blank=True, default="")  # of the last read

    def __str__(self) -> str:
        return self.label

    @property
    def trouble(self) -> str:
        """Blank while it is being read. A read that hangs reports nothing, and is only late."""
        is_late = self.checked and timezone.now() - self.checked > _OVERDUE
        if not (self.problem or is_late):
            return ""
        last = (
            f" The last good read was at {self.checked:%Y-%m-%d %H:%M:%S} UTC."
            if self.checked
            else ""
        )
        return (self.problem or "The database does not answer.") + last

    def followed_ids(self) -> set[int | None]:
        """As PentAGI numbers its flows."""
        return set(self.flow_set.filter(following=True).values_list("pentagi_id", flat=True))
