"""Connecting to PentAGI's database, and picking flows from it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from dashboard.connectors import following, pentagi_database
from dashboard.connectors.pentagi_database import DatabaseError
from dashboard.encryption import LostKeyError
from dashboard.installing.window_question import question_for_next_run
from dashboard.models import Connection
from dashboard.pages.connections.forms import ConnectionForm
from dashboard.pages.connections.grants import missing_grant
from dashboard.parts.import_notices import report_import
from dashboard.storage import database
from dashboard.web.responses import HtmxRequest, go_to
from summarizer import units
from summarizer.flows.recordings import FlowRecording


@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def connect(request: HtmxRequest) -> HttpResponse:
    form = ConnectionForm(request.POST or None)
    if form.is_valid():
        url, schema = form.cleaned_data["url"], form.cleaned_data["schema"] or "public"
        try:
            with pentagi_database.snapshot(url, schema) as source:
                source.flows()  # fails unless the tables can be read
                now = source.now()
        except DatabaseError as error:
            form.add_error("url", str(error))
        else:
            # The same database again, perhaps with a new password, keeps its followed flows.
            values = {"url": url, "schema": schema, "checked": timezone.now(), "problem": ""}
            connection, _ = Connection.objects.update_or_create(
                label=pentagi_database.describe(url, schema),
                defaults=values,
                create_defaults=values | {"since": now},
            )
            return go_to(request, reverse("connection", args=[connection.pk]))
    return render(request, "connect.html", {"form": form, "connections": Connection.objects.all()})


@require_safe
def list_flows(request: HtmxRequest, connection_id: int) -> HttpResponse:
    connection = get_object_or_404(Connection, pk=connection_id)
    context: dict[str, object] = {"connection": connection, "flows": []}
    try:
        with pentagi_database.snapshot(connection.url, connection.schema) as source:
            context |= {"flows": source.flows(), "grant": missing_grant(source)}
    except (DatabaseError, LostKeyError) as error:
        context["error"] = str(error)
    else:
        context["question"] = question_for_next_run(_last_run(connection))
    return render(request, "connection.html", context)


@require_POST
def import_flow(request: HtmxRequest, connection_id: int, pentagi_id: int) -> HttpResponse:
    connection = get_object_or_404(Connection, pk=connection_id)
    try:
        imported, left_out = following.import_flow(
            connection, pentagi_id, follow="follow" in request.POST
        )
    except (DatabaseError, LostKeyError) as error:
        messages.error(request, str(error))
        return redirect("connection", connection.pk)
    report_import(request, [imported])
    if left_out:
        messages.info(request, units.sentence(left_out))
    return redirect(imported.flow)


@require_POST
def forget(request: HtmxRequest, connection_id: int) -> HttpResponse:
    connection = get_object_or_404(Connection, pk=connection_id)
    connection.flow_set.update(following=False, problem="")
    connection.delete()
    database.scrub()
    messages.success(request, "Forgot the connection and its password. Its flows stay.")
    return redirect("connect")


def _last_run(connection: Connection) -> FlowRecording | None:
    try:
        return following.newest_recording(connection)
    except DatabaseError:  # it has no flow yet, or none that can be read
        return None
