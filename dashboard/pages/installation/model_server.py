"""Fills an installation from its model server, and asks only what that server does not tell."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from dashboard.connectors.model_servers.api import Api
from dashboard.connectors.model_servers.discovery import ModelServer, discover
from dashboard.installing import proposals
from dashboard.installing.proposals import Proposal
from dashboard.pages.installation.forms import AskServerForm
from dashboard.pages.installation.views import asked_for
from dashboard.web.responses import HtmxRequest
from summarizer import units
from summarizer.deployment import servers
from summarizer.deployment.applying import apply, with_model_fields
from summarizer.deployment.changes import UNKNOWN, Change
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.models import OWN
from summarizer.errors import InputError

_MOST_SPARE_MODELS = 30


@sensitive_post_parameters()
@require_POST
def ask_server(request: HtmxRequest) -> HttpResponse:
    """Take what the server tells. After an error or for a question, the form comes back."""
    current, form = asked_for(request), AskServerForm(request.POST)
    start = current.deployment or current.stated
    context: dict[str, object] = {"server_form": form, "of": current.row.query}
    try:
        if form.is_valid():
            server = discover(Api(form.cleaned_data["url"], form.cleaned_data["api_key"]))
            context["server"] = server
            if form.has_answers_for(server, ask_for_model=_needs_a_choice(server, start)):
                messages.info(request, f"The server at {server.api.root} is {server.title}.")
                return proposals.propose(request, current, _proposal(server, start, form))
    except InputError as error:
        context["server_error"] = f"Nothing was changed. {units.sentence(error)}"
    template = "installation/server.html#form" if request.htmx else "installation/server.html"
    return render(request, template, context)


def _needs_a_choice(server: ModelServer, start: Deployment) -> bool:
    """Tell whether it is open which of the server's models the agents use."""
    if any(map(server.model_named, start.own_models_in_use)):
        return False
    return len(server.models) > 1 or _names_a_model(start)


def _names_a_model(deployment: Deployment) -> bool:
    return any(slot.model.label for slot in deployment.slots.values())


def _proposal(server: ModelServer, start: Deployment, form: AskServerForm) -> Proposal:
    chosen = form.chosen_model
    if len(server.models) == 1 and not _names_a_model(start):
        chosen = server.models[0].name
    placed = apply(start, [Change("model", OWN + chosen)]) if chosen else start
    names = _models_to_take(server, placed)
    kind = server.key or form.chosen_kind
    # A new model must not take the kind of the server that the installation had before.
    kinds = [
        Change(f"server.{name}", kind or UNKNOWN)
        for name in names
        if kind or name not in start.own_models
    ]
    deployment, notes = apply(placed, [*kinds, *server.changes_for(names)]), []
    for name in names:
        model = server.model_for(name)
        if model.prices:
            deployment = with_model_fields(deployment, name, prices=model.prices)
        if name in deployment.own_models_in_use and model.note:
            notes.append(f"{name}: {model.note}")
        if name in deployment.own_models_in_use and model.parallel_slots:
            notes.append(servers.sharing_a_window(model.parallel_slots))
    return Proposal(deployment, notes, server_url=server.api.root)


def _models_to_take(server: ModelServer, deployment: Deployment) -> list[str]:
    """List the models that the installation names, and of a short list also the others."""
    known = {name: server.model_named(name) for name in deployment.own_models}
    names = [name for name, model in known.items() if model]
    if len(server.models) > _MOST_SPARE_MODELS:
        return names
    # A change by name would also reach a hosted model of that name.
    others = (model for model in server.models if not deployment.model_named(model.name))
    return names + [model.name for model in others if model.window and model not in known.values()]
