import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True  # see storage/migrating.py
    dependencies = [
        ("dashboard", "0004_encrypted_secrets"),
    ]

    operations = [
        migrations.CreateModel(
            name="Retention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("days", models.PositiveIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="apitoken",
            name="connected",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="apitoken",
            name="last_event",
            field=models.DateTimeField(null=True),
        ),
        migrations.CreateModel(
            name="TracedFlow",
            fields=[
                (
                    "flow",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="dashboard.flow",
                    ),
                ),
                ("tally", models.BinaryField(null=True)),
                (
                    "token",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="traced",
                        to="dashboard.apitoken",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TracedChain",
            fields=[
                (
                    "chain",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="dashboard.chain",
                    ),
                ),
                ("caller", models.CharField(max_length=30)),
                ("at", models.DateTimeField()),
                ("system", models.BigIntegerField(null=True)),
                ("end", models.BinaryField()),
                (
                    "traced",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ends",
                        to="dashboard.tracedflow",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["traced", "caller", "at"], name="latest_chains")],
            },
        ),
        migrations.CreateModel(
            name="TracedObservation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=160)),
                ("trace", models.CharField(blank=True, max_length=150)),
                ("received", models.DateTimeField(auto_now_add=True)),
                ("packed", models.BinaryField()),
                ("texts", models.BinaryField(null=True)),
                (
                    "token",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="dashboard.apitoken",
                    ),
                ),
                (
                    "traced",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="observations",
                        to="dashboard.tracedflow",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("token"), models.F("key"), name="one_observation_per_key"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="TracedText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.BigIntegerField()),
                ("body", models.BinaryField(null=True)),
                (
                    "traced",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="texts",
                        to="dashboard.tracedflow",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("traced"), models.F("digest"), name="one_text_per_digest"
                    )
                ],
            },
        ),
    ]
