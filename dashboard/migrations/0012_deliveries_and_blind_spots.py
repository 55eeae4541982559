"""Adds what the watch needs to follow by a run's identity, deliver alerts and join in steps."""

from typing import Any

from django.db import migrations, models


def note_how_far_flows_are_joined(apps: Any, _: Any) -> None:
    """Earlier formats joined all of a flow's observations at once."""
    flows = apps.get_model("dashboard", "TracedFlow").objects
    for flow_id, last in [*flows.values_list("pk").annotate(models.Max("observations"))]:
        flows.filter(pk=flow_id).update(joined_until=last or 0)


def primary_key() -> tuple[str, models.BigAutoField[int, int]]:
    return "id", models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


def part_of(model: str, **options: Any) -> models.ForeignKey[Any, Any]:
    return models.ForeignKey(f"dashboard.{model}", models.CASCADE, **options)


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0011_joined_when_read")]

    operations = [
        migrations.RemoveField("connection", "seen"),
        migrations.AddField("connection", "since", models.DateTimeField(null=True)),
        migrations.AddField("connection", "forbidden", models.JSONField(default=list)),
        migrations.AddField("connection", "unread", models.JSONField(default=dict)),
        migrations.AddField(
            "flow", "run_key", models.CharField(blank=True, default="", max_length=64)
        ),
        migrations.AddField("flow", "old_revision", models.UUIDField(null=True)),
        migrations.AddField(
            "flow", "adopted_summary_bytes", models.PositiveIntegerField(null=True)
        ),
        migrations.AddField("watch", "dismissed_runs", models.JSONField(default=list)),
        migrations.RemoveField("alert", "attempts"),
        migrations.AlterField(
            "alert", "flow", part_of("flow", db_index=False, null=True, related_name="alerts")
        ),
        migrations.CreateModel(
            "Delivery",
            [
                primary_key(),
                ("alert", part_of("alert", db_index=False, related_name="deliveries")),
                ("receiver", models.CharField(max_length=64)),
                ("label", models.CharField(max_length=300)),
                ("due", models.DateTimeField(db_index=True, null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("sent", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddConstraint(
            "delivery", models.UniqueConstraint("alert", "receiver", name="one_delivery_per_url")
        ),
        migrations.CreateModel(
            "BlindSpot",
            [
                primary_key(),
                ("key", models.CharField(max_length=100, unique=True)),
                ("connection", part_of("connection", null=True, related_name="+")),
                ("flow", part_of("flow", null=True, related_name="+")),
                ("since", models.DateTimeField(auto_now_add=True)),
                ("is_told", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField("job", "is_large", models.BooleanField(default=False)),
        # Jobs are their own queue, so the task library's table has no reader.
        migrations.RunSQL(
            "DROP TABLE IF EXISTS django_tasks_database_dbtaskresult", migrations.RunSQL.noop
        ),
        migrations.AddField("tracedflow", "batches", models.BigIntegerField(default=0)),
        migrations.AddField("tracedflow", "joined_until", models.BigIntegerField(default=0)),
        migrations.AddField("tracedflow", "last_join", models.UUIDField(null=True)),
        migrations.AddField("tracedobservation", "batch", models.BigIntegerField(default=0)),
        migrations.AddIndex(
            "tracedobservation", models.Index("traced", "batch", name="observations_by_batch")
        ),
        migrations.RunPython(note_how_far_flows_are_joined, migrations.RunPython.noop),
    ]
