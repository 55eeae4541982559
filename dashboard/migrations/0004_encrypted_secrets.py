"""Encrypts the stored secrets, and lets a new run ask again where the old answer was none."""

from typing import Any

from django.db import migrations, models

from dashboard.migrations._frozen.encryption import EncryptedField, encrypt


def encrypt_secrets(apps: Any, _: Any) -> None:
    for model, field in (("Connection", "url"), ("Job", "api_key")):
        rows = apps.get_model("dashboard", model).objects
        for pk, secret in list(rows.exclude(**{field: ""}).values_list("pk", field)):
            rows.filter(pk=pk).update(**{field: encrypt(secret.encode())})


def retire_false_answers(apps: Any, _: Any) -> None:
    """They stay, since finished runs play them back, but under a digest that no prompt has."""
    rows = apps.get_model("dashboard", "Answer").objects
    stored = rows.values_list("pk", "refusal", "text").iterator()
    for pk in [pk for pk, refusal, text in stored if refusal or b"</think>" in bytes(text)]:
        rows.filter(pk=pk).update(digest=f"retired {pk}")


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0003_stored_calibrations")]

    operations = [
        migrations.AddField("answer", "cut", models.BooleanField(default=False)),
        migrations.RunPython(retire_false_answers),
        migrations.RunPython(encrypt_secrets),
        # SQLite copies these tables, and zeroes the pages that held the secrets in the clear.
        migrations.AlterField("connection", "url", EncryptedField()),
        migrations.AlterField("job", "api_key", EncryptedField(blank=True)),
    ]
