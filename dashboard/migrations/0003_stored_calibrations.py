import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True  # see storage/migrating.py
    dependencies = [
        ("dashboard", "0002_run_logs"),
    ]

    operations = [
        migrations.CreateModel(
            name="StoredCalibration",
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
                ("stamp", models.CharField(max_length=32)),
                ("extent", models.PositiveBigIntegerField()),
                ("made", models.DateTimeField()),
                ("value", models.BinaryField()),
            ],
        ),
    ]
