"""Fills an installation from whatever the operator has."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from django.contrib import messages
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from dashboard.connectors import following
from dashboard.connectors.model_servers import discover
from dashboard.connectors.pentagi_database import DatabaseError
from dashboard.models import Connection, Flow, Installation
from dashboard.pages.installation.forms import DiscoverForm
from dashboard.pages.installation.proposals import Known, asked_for, propose, read_values
from dashboard.state.acting import on_checked_values
from dashboard.state.page import Page
from dashboard.state.uploads import read_either
from dashboard.storage import installations
from dashboard.web.fields import first_error, whole_number
from dashboard.web.responses import HtmxRequest, notify
from summarizer import units
from summarizer.advice.deploy import CONFIG_NAME, Deploy
from summarizer.advice.installed import stated_by
from summarizer.analysis.analysis import analyse
from summarizer.deployment import servers
from summarizer.deployment.envfile import EnvFile
from summarizer.deployment.envfile.provider import is_ollama
from summarizer.deployment.merging import merged, with_files
from summarizer.deployment.provider_config import ProviderConfig
from summarizer.deployment.provider_config.keys import without_keys
from summarizer.deployment.query import is_scenario_param, label_of
from summarizer.deployment.scenario import Scenario
from summarizer.errors import InputError
from summarizer.flows.parsing import parse_flow
from summarizer.pentagi.catalogue import Model

_MOST_TAKEN = 30
_Source = Callable[[HtmxRequest, Installation], tuple[Known, list[str]]]


def _proposing(source: _Source) -> Callable[[HtmxRequest], HttpResponse]:
    """A source gives the installation as it would be, and what there is to warn of."""

    @sensitive_post_parameters()
    @require_POST
    @wraps(source)
    def view(request: HtmxRequest) -> HttpResponse:
        its = asked_for(request)
        try:
            new, notes = source(request, its)
        except (InputError, DatabaseError) as error:
            first, *others = map(units.sentence, str(error).splitlines())
            notify(request, messages.ERROR, [f"Nothing was changed. {first}", *others])
            asked_at = request.POST.get("here", "")
            is_ours = url_has_allowed_host_and_scheme(asked_at, None)
            return redirect(asked_at if is_ours else its)
        return propose(request, its, new, [*map(units.sentence, notes)])

    return view


@_proposing
def from_answer(request: HtmxRequest, its: Installation) -> tuple[Known, list[str]]:
    """To one of the questions that other pages ask."""
    given = {name: str(request.POST[name]) for name in request.POST if is_scenario_param(name)}
    told, errors = read_values(given, Known())
    for name, error in errors.items():
        raise InputError(f"{label_of(name)}: {error}")
    lineup = told.lineup
    named = {n: Model(n, w, w if lineup.guard else None) for n, w in lineup.windows.items()}
    told = replace(told, lineup=replace(lineup, windows={}), models=told.models | named)
    return merged(its.known, told), []


@_proposing
def from_files(request: HtmxRequest, its: Installation) -> tuple[Known, list[str]]:
    read = [read_either(file) for file in request.FILES.getlist("files")]
    envs = [found for _, found in read if isinstance(found, EnvFile)]
    configs = [(data, found) for data, found in read if isinstance(found, ProviderConfig)]
    if not read or envs[1:] or configs[1:]:
        raise InputError("choose one .env, one provider's YAML, or both")
    data, config = configs[0] if configs else (None, None)
    new = with_files(its.known, envs[0] if envs else None, config)
    new = replace(new, config=without_keys(data)) if data else new
    notes = [warning for _, found in read for warning in found.warnings]
    if new.config_path and not new.config:
        notes.append(f"the .env points to {new.config_path}. Add that file too")
    return new, notes


@_proposing
def from_flow(request: HtmxRequest, its: Installation) -> tuple[Known, list[str]]:
    """The newest that is stored, or that a connected database has."""
    if pk := whole_number(request.POST.get("connection")):
        recording = following.newest_recording(get_object_or_404(Connection, pk=pk))
        return merged(its.known, stated_by(analyse([parse_flow(recording)], Scenario()))), []
    if not (flow := installations.newest_flow(its)):
        raise InputError("no flow has a record of how it ran")
    return merged(its.known, installations.recorded_in(flow)), []


@_proposing
def from_server(request: HtmxRequest, its: Installation) -> tuple[Known, list[str]]:
    """Of a long list, only the models that the installation names."""
    form = DiscoverForm(request.POST)
    if not form.is_valid():
        raise InputError(first_error(form))
    kind, url, api_key = (form.cleaned_data[name] for name in ("kind", "url", "api_key"))
    found, known = discover(kind, url, api_key), its.known
    server = servers.OLLAMA.key if is_ollama(url) else kind if kind in servers.SERVERS else None
    if len(found) > _MOST_TAKEN:
        named = {*known.models, *(slot.model for slot in known.lineup.slots.values())}
        if not (found := [each for each in found if each.name in named]):
            raise InputError("that server lists too many models. Name yours first, and ask again")
    models = {
        each.name: Model(each.name, each.window, each.guard_window, each.prices, server=server)
        for each in found
        if each.window
    }
    notes = [f"{each.name}: {each.note}" for each in found if each.note]
    return merged(known, Known(models=models)), notes


@require_POST
@on_checked_values("Nothing was saved.")
def mark_deployed(request: HtmxRequest, page: Page) -> HttpResponse:
    """The page has listed what changes, so this asks no more."""
    its, deploy = page.installation, Deploy.remembering(page.analysis)
    whole = replace(page.analysis.scenario.preset, unset=frozenset())
    new = replace(merged(its.known, stated_by(page.analysis)), preset=whole)
    if deploy.config:
        path = f"./{CONFIG_NAME}" if deploy.pointing else new.config_path
        new = replace(new, config=deploy.config, config_path=path)
    its.take(new)
    its.deployed = timezone.now()
    its.last_flow_before = Flow.objects.aggregate(last=Max("pk"))["last"]
    its.save()
    messages.success(
        request,
        "These values are now your installation's. The next flow will say if they are in force.",
    )
    return redirect("home")
