"""Reaching a PentAGI database through the pages."""

from dashboard.models import Connection, Flow
from dashboard.storage.loading import load_flow


def connect(client, url, **fields):
    return client.post("/connections/", {"url": url, **fields}, follow=True)


def follow(client, pentagi, flow_id=1):
    connect(client, pentagi.url)
    client.post(f"/connections/{Connection.objects.get().pk}/flows/{flow_id}/", {"follow": ""})
    return Flow.objects.get(pentagi_id=flow_id)


def sizes(flow):
    return [
        (len(chain.history.turns), chain.history.size)
        for chain in load_flow(Flow.objects.get(pk=flow.pk)).chains
    ]
