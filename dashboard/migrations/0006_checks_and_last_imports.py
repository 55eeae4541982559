from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("dashboard", "0005_traced_flows"),
    ]

    operations = [
        migrations.AddField(
            model_name="chain",
            name="imported_agent",
            field=models.CharField(blank=True, default="", max_length=30),
        ),
        migrations.AddField(
            model_name="chain",
            name="imported_digest",
            field=models.CharField(blank=True, default="", max_length=32),
        ),
        migrations.AddField(
            model_name="flow",
            name="checked",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="flow",
            name="problem",
            field=models.TextField(blank=True, default=""),
        ),
    ]
