"""Counts every outline anew, as format 4 does, and drops the kept state of a trace's joining."""

import json
from typing import Any

import msgspec
from django.db import migrations, models

from dashboard.migrations._frozen.outlines import outline_of


def recount(apps: Any, _: Any) -> None:
    """Formats 1 and 2 had fewer counts, or none."""
    messages, done = apps.get_model("dashboard", "Message").objects.order_by("pk"), 0
    while rows := [*messages.filter(pk__gt=done).only("body")[:200]]:
        for row in rows:
            row.outline = msgspec.json.encode(outline_of(json.loads(bytes(row.body))))
        messages.bulk_update(rows, ["outline"])
        done = rows[-1].pk


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0010_installations")]

    operations = [
        migrations.DeleteModel("TracedChain"),
        migrations.RemoveField("tracedflow", "tally"),
        migrations.AddField("flow", "is_behind", models.BooleanField(default=False)),
        migrations.RunPython(recount),
    ]
