import threading
import time
from email.utils import formatdate

import pytest

from harness.postgres import free_port
from summarizer import ChatClient, InputError, SummaryError
from tests.support.stand_in import completion


def client(url, waits=None, **options):
    return ChatClient(url, "tiny", sleep=([] if waits is None else waits).append, **options)


def test_it_sends_the_prompt_the_model_and_the_key(stand_in):
    assert client(stand_in.url + "/", api_key="sk-1")("prompt \ud800") == "A summary."
    ((headers, body),) = stand_in.requests
    assert (headers["Authorization"], body["model"]) == ("Bearer sk-1", "tiny")
    assert stand_in.prompts == ["prompt \ufffd"]


def test_it_waits_as_long_as_retry_after_says(stand_in):
    later = formatdate(time.time() + 100, usegmt=True)
    stand_in.answers = [
        (429, "", {"Retry-After": "7"}),
        (503, "", {"Retry-After": later}),
        (500, "", {}),
    ]
    waits = []
    assert client(stand_in.url, waits)("p") == "A summary."
    assert waits == [7, pytest.approx(100, abs=50), 4]


def test_retries_are_bounded(stand_in):
    stand_in.answers = [(503, {"error": "loading"}, {})] * 9
    with pytest.raises(SummaryError, match="503: loading"):
        client(stand_in.url, retries=2)("p")
    assert len(stand_in.requests) == 3


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (completion(""), "answer is empty"),
        (completion(None, finish_reason="length"), "spent max_tokens on thinking"),
        (completion("<think>only this</think>\n"), "answer is empty"),
        ({"choices": [{"message": {"refusal": "I cannot"}}]}, "refused: I cannot"),
        (completion("half", finish_reason="content_filter"), "content filter"),
        ("<html>", "no chat completion"),
        ({"choices": []}, "no chat completion"),
        ((400, {"error": {"message": "too long"}}, {}), "400: too long"),
        ((401, {"error": {"message": "bad key sk-1"}}, {}), "401: bad key …. Check the API key"),
        ((404, "", {}), "Check the model's name"),
        ((307, "", {"Location": "/v1/chat/completions"}), "answered 307"),
        ((429, "", {"Retry-After": "3600"}), "wait of 3600 s"),
    ],
)
def test_an_answer_with_no_summary_is_a_clear_error_and_is_not_retried(stand_in, answer, message):
    stand_in.answers = [answer]
    with pytest.raises(SummaryError, match=message):
        client(stand_in.url, api_key="sk-1")("p")
    assert len(stand_in.requests) == 1


def test_a_silent_endpoint_times_out(stand_in):
    release = threading.Event()
    stand_in.answers = [lambda _: release.wait(30)]
    with pytest.raises(SummaryError, match="did not answer within"):
        client(stand_in.url, timeout=0.05, retries=0)("p")
    release.set()


def test_an_endpoint_that_is_down():
    with pytest.raises(SummaryError, match="Could not talk to"):
        client(f"http://127.0.0.1:{free_port()}")("p")


def test_a_local_model_is_never_reached_through_a_proxy(stand_in, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("NO_PROXY", "")
    assert client(stand_in.url)("p") == "A summary."


@pytest.mark.parametrize("url", ["localhost:11434", "file:///x", "http://u:p@localhost", "http://"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(InputError):
        client(url)
