"""Deletes a flow from the database, from its log and from this process's memory."""

from django.db import transaction

from dashboard.storage import database, loading


def delete_flow(flow_id: int) -> bool:
    """Whether its text is off the disk already. If not, `serve` erases it as soon as it can."""
    with transaction.atomic():
        if flow := database.locked(flow_id):
            flow.delete()
    loading.forget(flow_id)
    return database.scrub()
