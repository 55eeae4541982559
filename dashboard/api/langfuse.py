"""The two routes of Langfuse's API that PentAGI calls."""

import io
import logging

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone

from dashboard.api.endpoints import endpoint
from dashboard.models import ApiToken
from dashboard.storage.traces.batches import ingest
from summarizer import limits
from summarizer.intake.traces.batches import read_batch
from summarizer.streams import open_text

logger = logging.getLogger(__name__)

PROJECT_ID = "chaintune"


@endpoint("GET", scheme="Basic")
def list_projects(request: HttpRequest, token: ApiToken) -> HttpResponse:
    """List our one project. PentAGI asks as it starts, and traces nothing if it is not listed."""
    ApiToken.objects.filter(pk=token.pk).update(connected=timezone.now())
    return JsonResponse({"data": [{"id": PROJECT_ID, "name": "Chaintune", "metadata": {}}]})


@endpoint("POST", scheme="Basic")
def take_batch(request: HttpRequest, token: ApiToken) -> HttpResponse:
    limits.APPEND.check(int(request.META.get("CONTENT_LENGTH") or 0))
    with open_text(io.BytesIO(request.read()), limits.APPEND) as (_, text):
        batch = read_batch(text.read())
    for _, fault in batch.faults[:1]:
        logger.warning("An event from “%s” could not be read: %s", token, fault)
    ingest(token, batch.observations, batch.texts)
    successes = [{"id": event_id, "status": 201} for event_id in batch.event_ids]
    errors = [{"id": key, "status": 400, "message": str(fault)} for key, fault in batch.faults]
    return JsonResponse({"successes": successes, "errors": errors}, status=207)
