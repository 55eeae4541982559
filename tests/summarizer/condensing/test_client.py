import socket
import threading
import time
from email.utils import formatdate

import pytest

from summarizer import ChatClient, InputError, SummaryError
from tests.harness.postgres import free_port
from tests.support.stand_in import completion


def client(url, waits=None, **options):
    return ChatClient(url, "tiny", sleep=([] if waits is None else waits).append, **options)


def error(code, message, **more):
    return {"error": {"code": code, "message": message, **more}}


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
        (completion("half a sum", finish_reason="length"), "cut short"),
        (completion("half a sum", finish_reason="model_length"), "cut short"),
        (completion("Let me think.</think>", finish_reason="length"), "spent max_tokens"),
        ((402, error(402, "Insufficient credits"), {}), "402: Insufficient credits. Add credit"),
        (error(402, "Insufficient credits"), "402: Insufficient credits. Add credit"),
        ((429, error("insufficient_quota", "Over your quota."), {}), "quota. Add credit"),
        (
            (403, error(403, "No", metadata={"reasons": ["illicit"], "flagged_input": "x"}), {}),
            r"No \(flagged for illicit\). Its moderation stopped the prompt.$",
        ),
        ((403, error(403, "Forbidden"), {}), "Check the API key"),
        (error(400, "Provider error", metadata={"raw": "too long"}), r"400: .* \(too long\)"),
        ({"error": "Unexpected endpoint"}, "Unexpected endpoint. Check the model's name and the"),
        ((400, error(400, "'max_tokens' or 'max_completion_tokens' is too large"), {}), "large"),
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


def test_max_completion_tokens_goes_only_to_a_server_that_asks_for_it(stand_in):
    def openai(body):
        said = (
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead."
        )
        refusal = (400, error("unsupported_parameter", said, param="max_tokens"), {})
        return refusal if "max_tokens" in body else completion("A summary.")

    stand_in.routes["/v1/chat/completions"] = openai
    ask = client(stand_in.url, max_tokens=77, retries=0)
    assert [ask("a"), ask("b")] == ["A summary."] * 2
    assert [
        (body.get("max_tokens"), body.get("max_completion_tokens")) for _, body in stand_in.requests
    ] == [(77, None), (None, 77), (None, 77)]


@pytest.mark.parametrize(
    ("message", "summary"),
    [
        ({"content": "<think>Hm.</think>\n\nPort 22."}, "Port 22."),
        ({"content": "Hm, let me see.\n</think>\n\nPort 22."}, "Port 22."),
        ({"content": "Hm.</think>The page has </think> in it."}, "The page has </think> in it."),
        ({"content": "It printed <think>x</think>."}, "It printed <think>x</think>."),
        ({"content": "It printed </think>.", "reasoning_content": "Hm."}, "It printed </think>."),
        (
            {
                "content": [
                    {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
                    {"type": "text", "text": "Port "},
                    {"type": "text", "text": "22."},
                ]
            },
            "Port 22.",
        ),
    ],
)
def test_thinking_is_no_part_of_a_summary(stand_in, message, summary):
    stand_in.answers = [{"choices": [{"message": message}], "error": None}]
    assert client(stand_in.url)("p") == summary


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (error(429, "Rate limited upstream"), "429: Rate limited upstream"),
        (error(524, "Provider timed out"), "524: Provider timed out"),
        (completion("half", finish_reason="error", **error(502, "Gone")), "502: Gone"),
        (completion("half", finish_reason="error"), "failed in the middle"),
    ],
)
def test_a_passing_error_inside_a_200_is_retried_and_then_quoted(stand_in, answer, said):
    stand_in.answers = [answer]
    assert client(stand_in.url)("p") == "A summary."
    stand_in.answers = [answer] * 2
    with pytest.raises(SummaryError, match=said):
        client(stand_in.url, retries=1)("p")


def test_giving_up_hangs_up_on_the_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        accepted = []

        def give_up():
            accepted.append(listener.accept()[0])
            accepted[0].recv(1)
            raise KeyError

        with pytest.raises(KeyError):
            client(f"http://127.0.0.1:{listener.getsockname()[1]}", while_waiting=give_up)("p")
        accepted[0].settimeout(30)
        with accepted[0], accepted[0].makefile("rb") as request:
            assert b"/chat/completions" in request.read()  # which ends only at a hang-up
