"""Own models and remembered windows become one installation, and runs get their traces' ids."""

from typing import Any
from urllib.parse import urlsplit

import django.db.models.deletion
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations, models

from dashboard.migrations._frozen.encryption import EncryptedField

SET_NULL, CASCADE = django.db.models.deletion.SET_NULL, django.db.models.deletion.CASCADE
_PRICES = ("input", "output", "cache_read", "cache_write")


def _id() -> tuple[str, Any]:
    return "id", models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


def _is_ollama(url: str) -> bool:
    return urlsplit(url).netloc.endswith(":11434")


def _on_ollama(apps: Any) -> set[str]:
    """An own model kept no address, but a server's last list and a run with a model did."""
    names = set()
    for session in apps.get_model("sessions", "Session").objects.iterator():
        if listing := SessionStore().decode(session.session_data).get("listing"):
            kind, url, _read, found = listing
            if kind == "ollama" or _is_ollama(url):
                names |= {pair[0] for pair in found}
    runs = apps.get_model("dashboard", "Job").objects.filter(kind="model").values_list("options")
    return names | {options["summarizer"] for (options,) in runs if _is_ollama(options["url"])}


def gather_models(apps: Any, _: Any) -> None:
    """A window that was remembered under a name that is taken keeps its provider in front."""
    served: dict[str, dict[str, object]] = {}
    on_ollama = _on_ollama(apps)
    for own in apps.get_model("dashboard", "OwnModel").objects.order_by("name"):
        prices = {kind: getattr(own, f"{kind}_price") for kind in _PRICES}
        served[own.name] = {
            "label": own.name,
            "window": own.window,
            "guard_window": own.guard_window,
            "prices": None if None in (own.input_price, own.output_price) else prices,
            "max_tokens": own.max_tokens,
            "bytes_per_token": own.bytes_per_token,
            "server": "ollama" if own.name in on_ollama else None,
        }
    owned = set(served)
    for its in apps.get_model("dashboard", "RememberedWindow").objects.order_by("pk"):
        name = f"{its.provider}/{its.model}" if its.model in served else its.model
        name += " (remembered)" if its.model in owned or name in served else ""  # an own model won
        guard_window = its.window if its.guard else None
        served[name] = {"label": name, "window": its.window, "guard_window": guard_window}
    if served:
        apps.get_model("dashboard", "Installation").objects.create(served=served)


def keep_adopted_sizes(apps: Any, _: Any) -> None:
    """Where the flow's own summaries were measured, they stay. Its run offers the size again."""
    flows = apps.get_model("dashboard", "Flow").objects.filter(summary_bytes=None)
    flows.exclude(adopted_summary_bytes=None).update(
        summary_bytes=models.F("adopted_summary_bytes")
    )


def note_traces(apps: Any, _: Any) -> None:
    observations = apps.get_model("dashboard", "TracedObservation").objects.exclude(traced=None)
    traces: dict[int, str] = {}
    for flow, trace in observations.exclude(trace="").values_list("traced", "trace").distinct():
        traces[flow] = f"{traces.get(flow, '')} {trace} "
    for flow, ids in traces.items():
        apps.get_model("dashboard", "Flow").objects.filter(pk=flow).update(traces=ids)


def drop_what_is_worked_out(apps: Any, _: Any) -> None:
    """All of it comes back on first use, and a search's result stays."""
    apps.get_model("dashboard", "DerivedValue").objects.all().delete()
    apps.get_model("dashboard", "Job").objects.update(snapshot={})


def check_constraints(_apps: Any, editor: Any) -> None:
    """PostgreSQL alters no table that has checks pending."""
    if editor.connection.vendor == "postgresql":
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0009_no_clear_secrets"), ("sessions", "0001_initial")]

    operations = [
        migrations.CreateModel(
            "Installation",
            [
                _id(),
                ("name", models.CharField(default="Your installation", max_length=60)),
                ("values", models.JSONField(default=dict)),
                ("served", models.JSONField(default=dict)),
                ("config", models.BinaryField(null=True)),
                ("config_path", models.CharField(blank=True, max_length=500)),
                ("deployed", models.DateTimeField(null=True)),
                ("last_flow_before", models.BigIntegerField(default=0)),
            ],
            options={"ordering": ["pk"]},
        ),
        migrations.AddField("flow", "traces", models.TextField(blank=True, default="")),
        *map(
            migrations.RunPython,
            (
                gather_models,
                keep_adopted_sizes,
                note_traces,
                drop_what_is_worked_out,
                check_constraints,
            ),
        ),
        *map(migrations.DeleteModel, ("OwnModel", "RememberedWindow", "FlowLine")),
        migrations.AlterField("job", "snapshot", models.JSONField(default=dict)),
        migrations.RemoveField("flow", "adopted_summary_bytes"),
        migrations.RemoveField("flow", "checked"),
        migrations.AddField(
            "flow", "installation", models.ForeignKey("dashboard.installation", SET_NULL, null=True)
        ),
        migrations.AddField("flow", "rows_log", models.BinaryField(null=True)),
        migrations.AddField("flow", "listed", models.JSONField(null=True)),
        migrations.AddField("flow", "listed_revision", models.UUIDField(null=True)),
        migrations.AddField(
            "flow", "listed_under", models.CharField(blank=True, default="", max_length=32)
        ),
        migrations.AddField("connection", "seen", models.JSONField(null=True)),
        migrations.AddField("connection", "checked", models.DateTimeField(null=True)),
        migrations.AddField("connection", "problem", models.TextField(blank=True, default="")),
        migrations.AlterField(
            "tracedflow",
            "token",
            models.ForeignKey("dashboard.apitoken", SET_NULL, null=True, related_name="traced"),
        ),
        migrations.AlterField(
            "tracedobservation",
            "token",
            models.ForeignKey(
                "dashboard.apitoken", SET_NULL, null=True, related_name="+", db_index=False
            ),
        ),
        migrations.RenameModel("Retention", "Watch"),
        migrations.AlterField("watch", "days", models.PositiveIntegerField(null=True)),
        migrations.AddField("watch", "alert_url", EncryptedField(blank=True, default="")),
        migrations.AddField("watch", "with_titles", models.BooleanField(default=False)),
        migrations.AddField("watch", "dollars", models.FloatField(null=True)),
        migrations.AddField(
            "watch", "address", models.CharField(blank=True, default="", max_length=500)
        ),
        migrations.AddField("watch", "deleted_traces", models.JSONField(default=list)),
        migrations.CreateModel(
            "Alert",
            [
                _id(),
                ("key", models.CharField(max_length=100)),
                ("text", models.TextField()),
                ("made", models.DateTimeField(auto_now_add=True)),
                ("due", models.DateTimeField(db_index=True, null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("sent", models.DateTimeField(null=True)),
                (
                    "flow",
                    models.ForeignKey(
                        "dashboard.flow", CASCADE, related_name="alerts", db_index=False
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("flow"), models.F("key"), name="one_alert_per_change"
                    )
                ]
            },
        ),
    ]
