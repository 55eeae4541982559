from typing import Any

from django.db import migrations, models


def remember_windows(apps: Any, _schema_editor: Any) -> None:
    """A flow kept its model's window, and lent it to the others. The newest one's is the model's."""
    flows, remembered = (apps.get_model("dashboard", name) for name in ("Flow", "RememberedWindow"))
    stated = flows.objects.exclude(model="").exclude(window=None)
    for flow in stated.order_by("-updated"):
        its, _ = remembered.objects.get_or_create(
            provider=flow.provider,
            model=flow.model,
            defaults={"window": flow.window, "guard": flow.guard},
        )
        if flow.source != "stream" and (its.window, its.guard) == (flow.window, flow.guard):
            stated.filter(pk=flow.pk).update(window=None, guard=False)


class Migration(migrations.Migration):
    initial = True  # see storage/migrating.py
    dependencies = [("dashboard", "0006_checks_and_last_imports")]

    operations = [
        migrations.AddField("savedpreset", "models_query", models.TextField(blank=True)),
        migrations.CreateModel(
            "RememberedWindow",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("provider", models.CharField(blank=True, max_length=200)),
                ("model", models.CharField(max_length=200)),
                ("window", models.PositiveIntegerField()),
                ("guard", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("provider"), models.F("model"), name="one_window_per_model"
                    )
                ]
            },
        ),
        migrations.RunPython(remember_windows, migrations.RunPython.noop),
    ]
