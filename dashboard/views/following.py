"""Following a flow in PentAGI's database, and the poll of a live flow's page."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from dashboard.connectors import following
from dashboard.models import Flow
from dashboard.views.shared import Request


@require_POST
def set_following(request: Request, flow_id: int) -> HttpResponse:
    flow = get_object_or_404(Flow, pk=flow_id)
    Flow.objects.filter(pk=flow_id).update(following=request.POST.get("follow") == "true")
    following.forget(flow_id)
    return redirect(f"{flow.get_absolute_url()}?{request.GET.urlencode(safe='/')}".rstrip("?"))


@require_POST
def poll(request: Request, flow_id: int) -> HttpResponse:
    flow = get_object_or_404(Flow, pk=flow_id)
    problem = following.refresh(flow) if flow.following and flow.connection_id else ""
    context = {"flow": get_object_or_404(Flow, pk=flow_id), "problem": problem}
    return render(request, "workbench/live.html", context)
