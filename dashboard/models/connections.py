"""PentAGI databases that flows are read from."""

from django.db import models


class Connection(models.Model):
    """A PentAGI database. Following needs the password after a restart, so it is kept."""

    label = models.CharField(max_length=400)
    url = models.TextField()
    schema = models.CharField(max_length=63)

    def __str__(self) -> str:
        return self.label
