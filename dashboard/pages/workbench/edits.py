"""Changes to a flow, from the header of its pages."""

from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from dashboard.connectors import following
from dashboard.models import Chain, Flow, Installation, Job
from dashboard.state.links import Value
from dashboard.state.page import Page
from dashboard.storage.deleting import delete_flow
from dashboard.web.fields import NameField, whole_number
from dashboard.web.responses import HtmxRequest, go_to
from summarizer.pentagi.catalogue import AGENTS


def _back(page: Page, **changes: Value) -> str:
    """Link back to the workbench. A bad value stays in the link, so that it can be mended."""
    typed = {name: page.query.given.getlist(name) for name in page.query.errors}
    return page.links.to("workbench", **(typed | changes))


@require_POST
def rename(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    flows = Flow.objects.filter(pk=flow_id)
    try:
        flows.update(name=NameField(max_length=200).clean(request.POST.get("name")))
    except ValidationError as error:
        messages.error(request, f"Name: {error.messages[0]}")
        return redirect(_back(page))
    if its := Installation.objects.filter(pk=whole_number(request.POST.get("of")) or 0).first():
        flows.update(installation=its, listed_revision=None)
    return redirect(_back(page))


@require_POST
def delete(request: HtmxRequest, flow_id: int) -> HttpResponse:
    flow = get_object_or_404(Flow, pk=flow_id)
    is_erased = delete_flow(flow_id)
    following.forget(flow_id)
    if is_erased:
        messages.success(request, f"Deleted “{flow}” and all its text.")
    else:
        messages.warning(
            request,
            f"Deleted “{flow}”. The disk is full or busy, so copies of its text are still in the "
            "database's files. They will be erased as soon as that passes.",
        )
    return redirect("home")


@require_POST
def change_agent(request: HtmxRequest, flow_id: int, chain_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    chain = get_object_or_404(Chain, pk=chain_id, flow=flow_id)
    if (agent := request.POST.get("agent")) not in AGENTS:
        raise BadRequest
    Chain.objects.filter(pk=chain.pk).update(agent=agent)
    page.flow.touch()
    return go_to(request, _back(page, chain=chain.pk))


@require_POST
def adopt_summary_size(request: HtmxRequest, flow_id: int) -> HttpResponse:
    """Keep the size of a real model's summaries with the flow, so that every page has it."""
    page = Page.of(request, flow_id)
    if "undo" in request.POST:
        size = None
        messages.success(request, "Summaries count as they did before you adopted a size.")
    else:
        run_id, done = whole_number(request.POST.get("run")), Job.State.DONE
        run = get_object_or_404(page.flow.jobs, pk=run_id, kind=Job.Kind.MODEL, state=done)
        if not (size := run.result["summary_bytes"]):
            return redirect(_back(page))
        messages.success(request, f"Simulated summaries of this flow now count as {size:,} bytes.")
    page.flow.adopted_summary_bytes = size
    page.flow.touch("adopted_summary_bytes")
    return redirect(_back(page, summary_bytes=None))
