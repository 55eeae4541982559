"""An installation holds a whole deployment, and the provider's YAML is kept whole and encrypted."""

from base64 import b64encode
from typing import Any

from django.db import migrations, models

from dashboard.migrations._frozen.encryption import EncryptedField, encrypt

_PLACEHOLDER = b"YOUR_KEY_HERE"  # what stood in a stored YAML in place of a possible key


def carry_over(apps: Any, _: Any) -> None:
    for row in apps.get_model("dashboard", "Installation").objects.all():
        config = bytes(row.config or b"")
        if row.config_path:
            row.values["config_path"] = row.config_path
        if config:
            slots = (
                name.removeprefix("model.") for name in row.values if name.startswith("model.")
            )
            row.values["named_slots"] = " ".join(slot for slot in slots if slot != "all")
        # A copy with placeholders is not the operator's file. Its values are among the others.
        if config and _PLACEHOLDER not in config:
            row.config_text = encrypt(b64encode(config))
        row.is_confirmed = not row.values  # each flow used to fill its blanks
        row.save()


def drop_look_backs(apps: Any, _: Any) -> None:
    """They are worked out again when needed, and are then kept with a stamp."""
    apps.get_model("dashboard", "DerivedValue").objects.filter(kind="needs 1").delete()


def check_constraints(_apps: Any, editor: Any) -> None:
    """PostgreSQL alters no table that has checks pending."""
    if editor.connection.vendor == "postgresql":
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0012_deliveries_and_blind_spots")]

    operations = [
        migrations.AddField(
            "installation",
            "config_text",
            EncryptedField(blank=True, default=""),
        ),
        migrations.AddField("installation", "is_confirmed", models.BooleanField(default=True)),
        migrations.RunPython(carry_over),
        migrations.RunPython(drop_look_backs),
        migrations.RunPython(check_constraints),
        migrations.RemoveField("installation", "config"),
        migrations.RemoveField("installation", "config_path"),
    ]
