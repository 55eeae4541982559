"""Settings for an operator who has no flow. Their .env and YAML are never stored or logged."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from dashboard.pages.home.deployment_form import remember_release, typed_values
from dashboard.pages.home.first_answer import FirstAnswer
from dashboard.pages.home.list import FlowList
from dashboard.pages.home.list_query import ListQuery
from dashboard.pages.home.start_form import StartForm
from dashboard.pages.home.views import home_context
from dashboard.state.query import load_shelf
from dashboard.state.uploads import uploaded
from dashboard.storage.built_in import stored_built_in
from dashboard.web.responses import HtmxRequest


@require_http_methods(["GET", "HEAD", "POST"])
def answer(request: HtmxRequest) -> HttpResponse:
    """Through htmx, the files stay chosen after an error."""
    given = request.POST if request.method == "POST" else request.GET
    if not (given or request.FILES):
        return redirect("home")
    env, config = (
        uploaded(request, field, "a file") if field in request.FILES else None
        for field in ("env", "config")
    )
    form = StartForm(typed_values(request, given), load_shelf(), env, config)
    now = form.analysed()
    context = {"start": form, "typed": form.typed, "answer": now and FirstAnswer(form, now)}
    status = 422 if form.errors else 200
    if request.htmx:
        response = render(request, "home/start.html#update", context, status=status)
    else:
        flows = FlowList(ListQuery(request, {"pentagi": form.typed["pentagi"]}))
        response = render(request, "home.html", home_context(flows) | context, status=status)
    return remember_release(response, given)


@require_safe
def open_workbench(request: HtmxRequest) -> HttpResponse:
    url = stored_built_in().get_absolute_url()
    return redirect(f"{url}?{request.GET.urlencode(safe='/,')}".rstrip("?"))
