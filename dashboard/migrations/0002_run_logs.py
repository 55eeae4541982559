from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0001_initial")]

    operations = [
        migrations.AlterModelTable("Reading", "dashboard_reading"),
        migrations.RenameModel("Reading", "DerivedValue"),
        migrations.AddField("chain", "packed_log", models.BinaryField(default=b"{}")),
        migrations.AddField("flow", "packed_log", models.BinaryField(default=b"{}")),
        migrations.AddField("job", "snapshot", models.JSONField(null=True)),
        migrations.AlterField(
            "flow",
            "source",
            models.CharField(
                choices=[
                    ("file", "File"),
                    ("sample", "Synthetic sample"),
                    ("database", "Database"),
                    ("stream", "Stream"),
                    ("built-in", "Built In"),
                ],
                max_length=10,
            ),
        ),
    ]
