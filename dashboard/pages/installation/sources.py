"""Fills an installation from whatever the operator has: an answer, files or a flow."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from django.contrib import messages
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from dashboard.connectors import following
from dashboard.connectors.pentagi_database import DatabaseError
from dashboard.installing import proposals
from dashboard.installing.proposals import Proposal
from dashboard.models import Connection, Flow
from dashboard.pages.installation.editing import typed_changes
from dashboard.pages.installation.views import asked_for
from dashboard.state import presets
from dashboard.state.checked_values import on_checked_values
from dashboard.state.page import Page
from dashboard.storage.installations import CurrentInstallation
from dashboard.storage.loading import load_flow
from dashboard.web.fields import whole_number
from dashboard.web.responses import HtmxRequest, notify
from summarizer import units
from summarizer.advice.offers import offers_of, with_offer
from summarizer.deployment.applying import apply
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.differences import diff
from summarizer.deployment.query import label_of
from summarizer.errors import InputError
from summarizer.intake.parsing import parse_flow
from summarizer.pentagi.catalogue import SLOTS

_Source = Callable[[HtmxRequest, CurrentInstallation], Proposal]


def _proposing(source: _Source) -> Callable[[HtmxRequest], HttpResponse]:
    """Turn a source of values into a view, which stores them or shows them first."""

    @sensitive_post_parameters()
    @require_POST
    @wraps(source)
    def view(request: HtmxRequest) -> HttpResponse:
        current = asked_for(request)
        try:
            proposal = source(request, current)
        except (InputError, DatabaseError) as error:
            first, *others = map(units.sentence, str(error).splitlines())
            notify(request, messages.ERROR, [f"Nothing was changed. {first}", *others])
            return redirect(proposals.next_page(request, current.row, "here"))
        return proposals.propose(request, current, proposal)

    return view


def _start(request: HtmxRequest, current: CurrentInstallation) -> Deployment:
    """Return what new values are put on: the installation, or else the flow that is on screen."""
    if current.deployment:
        return current.deployment
    flow = Flow.objects.filter(pk=whole_number(request.POST.get("flow")) or 0).first()
    return current.deployment_of_run(flow) if flow else current.stated


@_proposing
def from_answer(request: HtmxRequest, current: CurrentInstallation) -> Proposal:
    """Take the answer to a question that another page asked."""
    start = _start(request, current)
    changes, errors = typed_changes({name: str(request.POST[name]) for name in request.POST}, start)
    for name, error in errors.items():
        raise InputError(f"{label_of(name)}: {error}")
    return Proposal(apply(start, changes))


@_proposing
def from_files(request: HtmxRequest, current: CurrentInstallation) -> Proposal:
    return proposals.from_files(_start(request, current), request.FILES.getlist("files"))


@_proposing
def from_flow(request: HtmxRequest, current: CurrentInstallation) -> Proposal:
    """Take the whole deployment of the newest flow that is stored, or that a database has."""
    if pk := whole_number(request.POST.get("connection")):
        flow = parse_flow(following.newest_recording(get_object_or_404(Connection, pk=pk)))
        return Proposal(current.as_it_ran.base_of(flow))
    if not current.newest_run:
        raise InputError("no flow has a record of how it ran")
    return Proposal(current.deployment_of_run(current.newest_run))


@require_POST
def take_offer(request: HtmxRequest) -> HttpResponse:
    """Take the values that a flow offers. The page has listed them, so this asks no more."""
    current = asked_for(request)
    flow = get_object_or_404(Flow, pk=whole_number(request.POST.get("flow")) or 0)
    start = _start(request, current)
    offers = offers_of(load_flow(flow), start)
    rows = offers.disagreeing if request.POST.get("take") == "disagreeing" else offers.missing
    back = proposals.next_page(request, current.row)
    return proposals.save(request, current.row, with_offer(start, rows), rows, back)


@require_POST
def say_it_has_a_yaml(request: HtmxRequest) -> HttpResponse:
    current = asked_for(request)
    start = _start(request, current)
    stated = replace(start, provider=replace(start.provider, in_pages=False))
    back = proposals.next_page(request, current.row)
    return proposals.save(request, current.row, stated, diff(start, stated), back)


@require_POST
def accept(request: HtmxRequest) -> HttpResponse:
    row = asked_for(request).row
    if not proposals.accept(row, request.POST.get("proposal", "")):
        said = "Nothing was replaced, since the installation has changed meanwhile."
        messages.error(request, said)
        return redirect(row)
    messages.success(request, "Your installation was updated.")
    return redirect(proposals.next_page(request, row))


@require_POST
@on_checked_values("Nothing was saved.", base=presets.INSTALLED)
def mark_deployed(request: HtmxRequest, page: Page) -> HttpResponse:
    """Make the judged deployment the installation. The page has listed what that changes."""
    row, deploy = page.installation.row, page.handover.deploy
    provider = deploy.judged.provider
    if deploy.slot_values and deploy.in_pages:
        provider = replace(provider, in_pages=True)
    if deploy.pointing:
        provider = replace(provider, config_path=f"./{deploy.name}")
    if deploy.config:
        row.config = deploy.config
        if provider.named_slots is None or not deploy.own:
            provider = replace(provider, named_slots=frozenset(SLOTS))
    row.state(replace(deploy.judged, provider=provider))
    row.is_confirmed, row.deployed = True, timezone.now()
    row.last_flow_before = Flow.objects.aggregate(last=Max("pk"))["last"]
    row.save()
    messages.success(
        request,
        "These values are now your installation's. The next flow will say if they are in force.",
    )
    return redirect("home")
