"""Following a flow in PentAGI's database, and the poll of a live flow's page."""

from django.db import OperationalError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST
from django_htmx.http import reswap

from dashboard.connectors import following
from dashboard.models import Flow
from dashboard.storage.traces.traced_flows import catch_up_if_quick
from dashboard.web.responses import HtmxRequest


@require_POST
def set_following(request: HtmxRequest, flow_id: int) -> HttpResponse:
    flow = get_object_or_404(Flow, pk=flow_id)
    following.set_following(flow, request.POST.get("follow") == "true")
    return redirect(f"{flow.get_absolute_url()}?{request.GET.urlencode(safe='/')}".rstrip("?"))


@require_POST
def poll(request: HtmxRequest, flow_id: int) -> HttpResponse:
    """Tell a live flow's page whether the flow has changed.

    htmx swaps in no error, so a failure is told in a plain answer. Otherwise the badge would stay
    green.
    """
    flows = (
        Flow.objects.filter(pk=flow_id).defer("packed_log", "rows_log").select_related("connection")
    )
    try:
        flow = flows.first() if request.htmx else get_object_or_404(flows)
    except OperationalError:
        return _status(Flow(revision=""), "Chaintune's own database does not answer.")
    if not flow:  # in place of the element that polls, this ends the polling
        return reswap(_status(None, ""), "outerHTML")
    return _status(catch_up_if_quick(flow), flow.trouble)


def _status(flow: Flow | None, trouble: str) -> HttpResponse:
    status = flow.status_now(flow.listed["status"]) if flow and flow.listed else ""
    context = {"flow": flow, "trouble": trouble, "status": status}
    return HttpResponse(render_to_string("workbench/live.html", context))
