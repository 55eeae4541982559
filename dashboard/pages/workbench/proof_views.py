from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from dashboard.charts.proof import proof_chart
from dashboard.pages.workbench.proof import Proof
from dashboard.state.header import flow_context
from dashboard.state.page import Page
from dashboard.state.uploads import uploaded
from dashboard.web.responses import HtmxRequest, notify
from summarizer import limits, units
from summarizer.analysis.verification import NO_RECORD
from summarizer.deployment import envfile
from summarizer.errors import InputError


@require_http_methods(["GET", "HEAD", "POST"])
def show_proof(request: HtmxRequest, flow_id: int) -> HttpResponse:
    page = Page.of(request, flow_id)
    if request.method == "POST":
        return _check_env(request, page)
    proof = Proof(page)
    tallies = proof.found.tallies
    context = flow_context(page, "proof") | {
        "proof": proof,
        "found": proof.found,
        "file_limit": limits.ENV_FILE,
        "no_record": NO_RECORD,
        "figures": {"proof": proof_chart(tallies)} if tallies else {},
    }
    return render(request, "proof.html", context)


def _check_env(request: HtmxRequest, page: Page) -> HttpResponse:
    """Its 14 variables go into the URL, and nothing else of it is kept."""
    try:
        env = envfile.read(uploaded(request, "env", "a .env file"))
    except InputError as error:
        first, *others = map(units.sentence, str(error).splitlines())
        notify(request, messages.ERROR, [f"The .env was not used. {first}", *others])
        return redirect(page.links.to("proof"))
    notify(request, messages.WARNING, [units.sentence(each) for each in env.warnings])
    messages.info(request, "The current settings are now those of your .env. It was not kept.")
    link = page.links.under(replace(page.scenario, preset=env.preset)).to("proof")
    return redirect(link if env.warnings else f"{link}#settings")
