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
    # When it was connected, by the database's clock. What happened before that is no news.
    since = models.DateTimeField(null=True)
    # Why a flow that is at work cannot be followed, by PentAGI's number of the flow.
    unread = models.JSONField(default=dict)
    forbidden = models.JSONField(default=list)  # PentAGI's tables that its user may not read
    checked = models.DateTimeField(null=True)  # its last good read
    problem = models.TextField(blank=True, default="")  # of the last read

    def __str__(self) -> str:
        return self.label

    @property
    def address(self) -> str:
        """The label without the user's name, for an alert."""
        return self.label.partition("@")[2] or self.label

    @property
    def trouble(self) -> str:
        """Why the database is not being read, or a blank. A read that hangs is only late."""
        is_late = self.checked and timezone.now() - self.checked > _OVERDUE
        if not (self.problem or is_late):
            return ""
        last = (
            f" The last good read was at {self.checked:%Y-%m-%d %H:%M:%S} UTC."
            if self.checked
            else ""
        )
        return (self.problem or "The database does not answer.") + last

    def followed_runs(self) -> set[str]:
        """Return the `run_key` of each flow that is followed."""
        return set(self.flow_set.filter(following=True).values_list("run_key", flat=True))
