from typing import Any
from urllib.parse import urlsplit

from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations, models


def _is_ollama(url: str) -> bool:
    return urlsplit(url).netloc.endswith(":11434")


def mark_ollama(apps: Any, _: Any) -> None:
    """An own model kept no address, but a server's last list and a run with a model did."""
    names = set()
    for session in apps.get_model("sessions", "Session").objects.iterator():
        if listing := SessionStore().decode(session.session_data).get("listing"):
            kind, url, _read, found = listing
            if kind == "ollama" or _is_ollama(url):
                names |= {each[0] for each in found}
    runs = apps.get_model("dashboard", "Job").objects.filter(kind="model")
    for options in runs.values_list("options", flat=True):
        if _is_ollama(options["url"]):
            names.add(options["summarizer"])
    apps.get_model("dashboard", "OwnModel").objects.filter(name__in=names).update(server="ollama")


def keep_adopted_sizes(apps: Any, _: Any) -> None:
    """Where the flow's own summaries were measured, they stay. Its run offers the size again."""
    flows = apps.get_model("dashboard", "Flow").objects.filter(summary_bytes=None)
    flows.exclude(adopted_summary_bytes=None).update(
        summary_bytes=models.F("adopted_summary_bytes")
    )


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0009_no_clear_secrets"), ("sessions", "0001_initial")]

    operations = [
        migrations.AddField("ownmodel", "server", models.CharField(blank=True, max_length=20)),
        migrations.RunPython(mark_ollama),
        migrations.RunPython(keep_adopted_sizes),
        migrations.RemoveField("flow", "adopted_summary_bytes"),
    ]
