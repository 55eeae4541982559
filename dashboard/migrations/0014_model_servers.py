"""Stores what asking a model server takes: its address, its counts and the tool schemas."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("dashboard", "0013_whole_deployments"),
    ]

    operations = [
        migrations.AddField(
            model_name="chain",
            name="tools",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="installation",
            name="server_url",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="tokenizer",
            name="server",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("search", "Search"),
                    ("model", "Model"),
                    ("count", "Count"),
                    ("trial", "Trial"),
                ],
                max_length=10,
            ),
        ),
    ]
