"""Where alerts go: saving the URLs, testing them and forgetting them."""

from concurrent.futures import ThreadPoolExecutor

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from dashboard.connectors import alerting
from dashboard.connectors.receivers import ANSWER_SECONDS, Receiver, receivers_in
from dashboard.encryption import LostKeyError
from dashboard.models import Alert, Delivery, Watch
from dashboard.pages.stream.forms import AlertsForm
from dashboard.storage import database
from dashboard.web.fields import first_error
from dashboard.web.responses import HtmxRequest, public_url
from summarizer import units


@sensitive_post_parameters()
@require_POST
def set_alerts(request: HtmxRequest) -> HttpResponse:
    """Save the form. A blank field for the URLs leaves the stored ones as they are."""
    form = AlertsForm(request.POST)
    if "forget" in request.POST:
        Watch.change(alert_url="")
        Alert.objects.update(due=None)
        Delivery.objects.update(due=None)
        database.scrub()
        messages.success(request, "Forgot the URLs. No more alerts are sent.")
    elif not form.is_valid():
        messages.error(request, first_error(form))
    else:
        given = dict(form.cleaned_data)
        if not given["alert_url"]:
            del given["alert_url"]
        Watch.change(**given, address=public_url(request, "/").rstrip("/"))
        _confirm(request)
    return redirect("stream")


def _confirm(request: HtmxRequest) -> None:
    try:
        receivers = receivers_in(Watch.get().alert_url)
    except LostKeyError as error:
        messages.error(request, str(error))
        return
    alerting.give_up_on_others(receivers)
    if not receivers:
        messages.warning(request, "Saved, but nothing is sent until you give a URL.")
    elif "test" not in request.POST:
        messages.success(request, "Saved.")
    elif failed := _failing_a_test(receivers):
        messages.error(
            request,
            f"Saved, but the test was not delivered to {units.listed(failed)}. Check the URL. "
            f"A receiver has to answer within {ANSWER_SECONDS} s, and not with a redirect.",
        )
    else:
        messages.success(request, "Saved, and sent a test.")


def _failing_a_test(receivers: list[Receiver]) -> list[str]:
    """Send a test to all the receivers at once, and return the labels of those that fail."""

    def label_if_failing(receiver: Receiver) -> str:
        is_taken = receiver.send("Chaintune", "This is a test. Alerts will arrive here.")
        return "" if is_taken else receiver.label

    with ThreadPoolExecutor(len(receivers)) as pool:
        return [*filter(None, pool.map(label_if_failing, receivers))]
