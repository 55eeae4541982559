from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from dashboard.connectors import alerting
from dashboard.encryption import LostKeyError
from dashboard.models import Alert, Watch
from dashboard.pages.stream.forms import AlertsForm
from dashboard.storage import database
from dashboard.web.fields import first_error
from dashboard.web.responses import HtmxRequest, public_url


@sensitive_post_parameters()
@require_POST
def set_alerts(request: HtmxRequest) -> HttpResponse:
    """A blank URL leaves the stored one as it is."""
    form = AlertsForm(request.POST)
    if "forget" in request.POST:
        Watch.change(alert_url="")
        Alert.objects.update(due=None)
        database.scrub()
        messages.success(request, "Forgot the URL. No more alerts are sent.")
    elif not form.is_valid():
        messages.error(request, first_error(form))
    else:
        given = {k: v for k, v in form.cleaned_data.items() if v or k != "alert_url"}
        Watch.change(**given, address=public_url(request, "/").rstrip("/"))
        _tell(request, Watch.get())
    return redirect("stream")


def _tell(request: HtmxRequest, watch: Watch) -> None:
    try:
        if not watch.has_alerts:
            messages.warning(request, "Saved, but nothing is sent until you give a URL.")
        elif "test" not in request.POST:
            messages.success(request, "Saved.")
        elif alerting.send(
            watch.alert_url, "Chaintune", "This is a test. Alerts will arrive here."
        ):
            messages.success(request, "Saved, and sent a test.")
        else:
            messages.error(request, "Saved, but the test was not delivered. Check the URL.")
    except LostKeyError as error:
        messages.error(request, str(error))
