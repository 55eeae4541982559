"""Each alert reaches each receiver once."""

import threading
import time

import pytest
from django.db import connection
from django.utils import timezone

from dashboard.connectors import alerting
from dashboard.connectors.receivers import Receiver
from dashboard.models import Alert, Delivery, Flow
from dashboard.monitoring import alerts
from dashboard.monitoring.judging import Judge
from tests.harness.data import simple_chain
from tests.harness.recorded import DIED
from tests.harness.server import eventually
from tests.support.alerts import SECRET, messages_at, receiving, send_due, streamed
from tests.support.pages import flow_of, install, notices, words

DOWN = (503, "", {})


def send_to(client, *receivers):
    urls = " ".join(receiver.alert_url for receiver in receivers)
    client.post("/stream/alerts/", {"alert_url": urls})


def raise_alert(text):
    alerts.record(None, {text: text})


def skip_pauses():
    Delivery.objects.exclude(due=None).update(due=timezone.now())


def first_lines(receiver):
    return [message.splitlines()[0] for message in messages_at(receiver)]


def test_a_failing_receiver_is_retried_ever_later_and_given_up_beside_a_healthy_one(
    client, receiver, caplog
):
    with receiving(DOWN) as failing:
        send_to(client, failing, receiver)
        raise_alert("one")
        pauses = []
        for _ in range(4):
            skip_pauses()
            send_due()
            due = Delivery.objects.get(sent=None).due
            pauses.append(round((due - timezone.now()).total_seconds()))
        assert pauses == [2, 4, 8, 16]
        assert "4 attempts so far" in words(client.get("/stream/"))
        Delivery.objects.filter(sent=None).update(attempts=alerting.MOST_ATTEMPTS - 1)
        raise_alert("two")
        for _ in range(2):
            skip_pauses()
            send_due()
    assert first_lines(receiver) == ["one", "two"]
    assert first_lines(failing).count("one") == 5
    page = words(client.get("/stream/"))
    label = Receiver(failing.alert_url).label
    assert f"Gave up on {label} after 45 attempts" in page
    assert f"They go to {label} Failing" in page
    assert "given up" in caplog.text
    assert SECRET not in page + caplog.text


def test_a_redirect_to_a_login_page_is_no_delivery(client):
    with receiving((302, "", {"Location": "/login"})) as guarded:
        guarded.routes["/login"] = "Please log in."
        send_to(client, guarded)
        raise_alert("one")
        send_due()
    assert (Alert.objects.get().sent, len(guarded.requests)) == (None, 1)


def test_a_receiver_that_takes_longer_than_apprise_would_wait_gets_an_alert_once(client):
    with receiving(lambda _: time.sleep(4.5) or {}) as slow:
        send_to(client, slow)
        raise_alert("one")
        send_due()
    assert Delivery.objects.values_list("attempts", "due").get() == (1, None)
    assert Alert.objects.get().sent


def test_an_alert_that_reached_nobody_goes_to_a_corrected_url(client, receiver):
    with receiving(DOWN) as mistyped:
        send_to(client, mistyped)
        raise_alert("one")
        send_due()
    send_to(client, receiver)
    send_due()
    assert first_lines(receiver) == ["one"]
    assert not Delivery.objects.exclude(due=None).exists()


def test_an_alert_waits_while_the_secret_key_is_lost(client, receiver, settings):
    settings.SECRET_KEY = "the first key"
    send_to(client, receiver)
    settings.SECRET_KEY = "another key"
    raise_alert("one")
    assert "No alert can be sent" in words(client.get("/stream/"))
    send_to(client, receiver)
    send_due()
    assert first_lines(receiver) == ["one"]


def test_an_alert_that_a_kill_interrupts_is_sent_again_and_no_other_is(server, receiver):
    release = threading.Event()
    with receiving() as hanging:
        hanging.answers = [lambda _: release.wait(60)]
        urls = f"{hanging.alert_url}, {receiver.alert_url}"
        server.post("/stream/alerts/", data={"alert_url": urls, "dollars": 0.01})
        token = server.token()
        server.http.put("/api/flows/f", json={"model": "openai/gpt-4o"}, headers=token)
        chain = simple_chain("x" * 9000, "y")
        server.http.post("/api/flows/f/chains/c/messages?position=0", json=chain, headers=token)
        eventually(lambda: hanging.requests and "Sent to" in server.http.get("/stream/").text)
        server.kill()
        release.set()
        server.start()
        eventually(lambda: server.http.get("/stream/").text.count("Sent to") == 2)
    assert (len(hanging.requests), len(receiver.requests)) == (2, 1)


def test_a_cost_is_told_once_retried_while_the_receiver_is_down_and_titled_on_request(
    client, receiver, caplog
):
    caplog.set_level("DEBUG")
    client.post(
        "/stream/alerts/", {"alert_url": receiver.alert_url, "dollars": 0.01, "with_titles": "on"}
    )
    streamed(client, simple_chain("x" * 9000, "y"), model="openai/gpt-4o")
    receiver.answers = [DOWN]
    send_due()
    assert (Alert.objects.get().sent, len(receiver.requests)) == (None, 1)
    skip_pauses()
    Flow.objects.get().touch()
    Judge().judge([Flow.objects.get().pk], 9)
    send_due()
    send_due()
    (_, (_, sent)) = receiver.requests
    assert "over your $0.010" in sent["message"]
    assert "Hack the bank" in sent["title"]
    with connection.cursor() as cursor:
        cursor.execute("SELECT alert_url FROM dashboard_watch")
        assert SECRET not in cursor.fetchone()[0] + caplog.text


def test_nothing_is_sent_for_a_backup_or_from_before_there_was_a_receiver(client, receiver):
    install(window="16K")
    streamed(client, simple_chain("x" * 90_000))
    send_to(client, receiver)
    Judge().judge([flow_of(client, DIED.read_bytes()).pk], 9)
    send_due()
    assert (Alert.objects.count(), receiver.requests) == (1, [])


def test_a_url_that_apprise_does_not_know_is_refused_even_beside_a_good_one(client, receiver):
    urls = f"{receiver.alert_url} xyz://{SECRET}"
    said = notices(client.post("/stream/alerts/", {"alert_url": urls}))
    assert "knows no such URL (number 2 of those given)" in said
    assert SECRET not in said


def test_the_test_button_names_the_receiver_that_failed(client, receiver):
    with receiving(DOWN) as failing:
        urls = f"{receiver.alert_url} {failing.alert_url}"
        said = notices(client.post("/stream/alerts/", {"alert_url": urls, "test": ""}))
    assert f"not delivered to {Receiver(failing.alert_url).label}." in said
    assert messages_at(receiver) == ["This is a test. Alerts will arrive here."]


@pytest.mark.parametrize(
    ("url", "label"),
    [
        ("ntfys://ntfy.sh/topic", "ntfys://ntfy.sh/•••"),
        ("ntfy://topic", "ntfy://•••"),
        ("https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazk", "https://•••"),
        ("tgram://123456789:abcdefg_hijklmnop/12315544", "tgram://•••"),
        ("mailtos://user:pw@example.com?to=you@example.com", "mailtos://example.com:587/•••"),
        ("jsons://user:pw@example.com:8443/path?+Key=k", "jsons://example.com:8443/•••"),
    ],
)
def test_a_label_has_no_part_of_the_secret(url, label):
    assert Receiver(url).label == label
