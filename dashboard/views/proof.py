from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from dashboard.charts.proof import proof_chart
from dashboard.pages.page import Page
from dashboard.presenters.proof import Proof
from dashboard.views.shared import Request, flow_context, notify
from dashboard.views.uploads import uploaded
from summarizer import envfile, limits, units
from summarizer.errors import InputError
from summarizer.proof.verification import NO_RECORD


@require_http_methods(["GET", "HEAD", "POST"])
def show_proof(request: Request, flow_id: int) -> HttpResponse:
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


def _check_env(request: Request, page: Page) -> HttpResponse:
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
