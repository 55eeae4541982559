"""The page's question about an error that does not say whether it was about size."""

import re

import pytest
from django.urls import reverse

from tests.harness.data import DATA
from tests.support.pages import flow_of, words

pytestmark = pytest.mark.django_db
UNREAD = (DATA / "cases/wording-unknown.jsonl").read_bytes()
ON_OWN_SERVER = UNREAD.replace(b'"deepseek"', b'"custom"').replace(b"deepseek-chat", b"mine")


def answer(client, url, why, limit=""):
    page = client.get(url)
    assert "gateway (code 7013)" in words(page)
    form = re.search(r'<form id="ask".*?</form>', page.text, re.DOTALL)[0]
    fields = dict(re.findall(r'name="(flow|next|here)" value="([^"]*)"', form))
    fields[re.search(r'name="(refusal\.\w+)"', form)[1]] = why
    fields[re.search(r'name="(window[^"]*)"', form)[1]] = limit
    page = client.post("/installation/answer/", fields, follow=True)
    if review := re.search(r'name="proposal" value="([^"]*)"', page.text):
        accepted = {"proposal": review[1], "next": url}
        page = client.post(reverse("installation-accept"), accepted, follow=True)
    return words(page)


@pytest.mark.parametrize(
    ("content", "why", "limit", "verdict"),
    [
        (UNREAD, "other", "", "all 6 calls fit"),
        (UNREAD, "size", "", "would fail as it did"),
        (UNREAD, "size", "16K", "do not fit deepseek"),
        (ON_OWN_SERVER, "size", "16K", "do not fit a window of 16K"),
        (ON_OWN_SERVER, "other", "", "What window is mine served with?"),
    ],
    ids=range(5),
)
def test_the_answer_is_remembered_and_decides_the_verdict(client, content, why, limit, verdict):
    url = flow_of(client, content).get_absolute_url()
    assert "Cause of an error unknown" in words(client.get("/?wait"))
    page = answer(client, url, why, limit)
    assert (verdict in page, "Was that error about" in page) == (True, False)
    assert "Cause of an error unknown" not in words(client.get("/?wait"))


def test_recommend_asks_before_it_searches(client):
    url = f"{flow_of(client, UNREAD).get_absolute_url()}recommend/"
    assert "Searching for the best settings" in answer(client, url, "size")


def test_the_error_is_shown_as_text(client):
    flow = flow_of(client, UNREAD.replace(b"by the gateway", b"<img src=x>"))
    assert "<img src=x>" not in client.get(flow.get_absolute_url()).text
