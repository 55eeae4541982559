"""PostgreSQL keeps a row's old versions in its table's file, and some held secrets in the clear."""

from typing import Any

from django.db import migrations


def rewrite_tables(_apps: Any, editor: Any) -> None:
    """Unlike VACUUM FULL, this runs in a transaction, and keeps no old row for another reader."""
    if editor.connection.vendor == "postgresql":
        for table, column in (("dashboard_connection", "url"), ("dashboard_job", "api_key")):
            editor.execute(f"ALTER TABLE {table} ALTER {column} TYPE text USING {column} || ''")


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0008_flow_lines")]

    operations = [migrations.RunPython(rewrite_tables, migrations.RunPython.noop)]
