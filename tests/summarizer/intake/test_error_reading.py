import pytest

from summarizer.record.error_reading import read_again, read_failure
from summarizer.record.run_log import GUARD, MAX_TOKENS, SHARED_CACHE, Failure

REFUSED = "API returned unexpected status code: 400: "


def status(code):
    return f"API returned unexpected status code: {code}: "


@pytest.mark.parametrize(
    ("message", "stated"),
    [
        (
            "The number of tokens to keep from the initial prompt is greater than the context "
            "length (n_keep: 13500 >= n_ctx: 12288).",
            {"window": 12288, "tokens": 13500, "server": "llama.cpp"},
        ),
        (
            "Trying to keep the first 9000 tokens when context the overflows. However, the model "
            "is loaded with context length of only 4096 tokens, which is not enough.",
            {"window": 4096, "tokens": 9000},
        ),
        (
            "This endpoint's maximum context length is 16384 tokens. However, you requested about "
            "21692 tokens (10500 of text input, 3000 of tool input, 8192 in the output).",
            {"window": 16384, "tokens": 13500, "max_tokens": 8192},
        ),
        (
            "Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 "
            "maximum context length",
            {"window": 32768, "tokens": 40000},
        ),
        ("Your request exceeded model token limit: 262144", {"window": 262144}),
        (
            "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192. Given: "
            "8000 `inputs` tokens and 1024 `max_new_tokens`",
            {"window": 8192, "tokens": 8000, "max_tokens": 1024},
        ),
        ("Current length is 9000 while limit is 8192", {"window": 8192, "tokens": 9000}),
        ("The chat does not fit the context window of 20,000 tokens.", {"window": 20000}),
        ("Range of input length should be [1, 12288]", {"input_limit": 12288}),
        (
            "The input token count (34000) exceeds the maximum number of tokens allowed (32768).",
            {"input_limit": 32768, "tokens": 34000},
        ),
        (
            "The input token count exceeds the maximum number of tokens allowed 1048576.",
            {"input_limit": 1048576},
        ),
        (
            "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
            {"input_limit": 131072, "tokens": 140000},
        ),
        (
            "Input tokens exceed the configured limit of 272000 tokens. Your messages resulted in "
            "280000 tokens.",
            {"input_limit": 272000, "tokens": 280000},
        ),
        (
            "litellm.ContextWindowExceededError: no\nModel=m, Max Input Tokens=26000, Got=27000",
            {"input_limit": 26000, "tokens": 27000},
        ),
        ("Context size has been exceeded.", {"cause": SHARED_CACHE, "server": "llama.cpp"}),
        (
            "request to m is estimated at 15600 input tokens and leaves no room for an answer in "
            "its 16384 token context window",
            {"window": 16384, "tokens": 15600, "cause": GUARD, "release": "v2.2"},
        ),
    ],
)
def test_a_window_is_kept_apart_from_a_limit_on_the_input(message, stated):
    assert read_failure(REFUSED + message) == Failure("refused", **stated)


@pytest.mark.parametrize(
    ("message", "most", "asked", "window"),
    [
        ("The maximum tokens you requested exceed the model limit of 4096.", 4096, None, None),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192, None, None),
        ("InvalidParameter: Range of max_tokens should be [1, 16384]", 16384, None, None),
        ("max_tokens: 70000 > 64000, which is the maximum allowed", 64000, 70000, None),
        ("`max_tokens` must be less than or equal to `8192`", 8192, None, None),
        (
            "max_tokens is too large: 32768. This model supports at most 16384 completion tokens",
            *(16384, 32768, None),
        ),
        (
            "max_completion_tokens is too large: 65536.This model supports at most 32768 "
            "completion tokens.",
            *(32768, 65536, 32768),
        ),
        (
            "max_completion_tokens=65536 cannot be greater than max_model_len=32768.",
            *(32768, 65536, 32768),
        ),
        (
            "it has a maxOutputTokens value of 70000 but the supported range is from 1 (inclusive) "
            "to 65537 (exclusive).",
            *(65536, 70000, None),
        ),
        ("max_tokens is too high for this deployment", None, None, None),
    ],
)
def test_a_limit_on_max_tokens_is_no_overflow(message, most, asked, window):
    failure = read_failure(REFUSED + message)
    assert (failure.kind, failure.cause, failure.is_overflow) == ("refused", MAX_TOKENS, False)
    assert (failure.output_limit, failure.max_tokens, failure.window) == (most, asked, window)


@pytest.mark.parametrize(
    "message",
    [
        REFUSED + "the prompt is longer than the context length currently available to the model",
        REFUSED + "prompt too long; exceeded max context length by 1200 tokens",
        REFUSED + "invalid params, context window exceeds limit (2013)",
        REFUSED + "Prompt exceeds max length",
        REFUSED + "Prompt 超长",
        REFUSED + "Input is too long for requested model.",
        REFUSED + "Too many input tokens.",
        REFUSED + "too many tokens: total number of tokens in the prompt cannot exceed the limit",
        REFUSED + "Request payload size exceeds the limit: 20971520 bytes.",
        REFUSED + "Please reduce the length of the messages or completion.",
        REFUSED + "string too long. Expected a string with maximum length 1048576",
        REFUSED + "Malformed input request: expected maxLength: 42000, actual: 50000",
        REFUSED + "this conversation is too big for the upstream",
        REFUSED + "The chat does not fit the context window of 32K tokens.",
        status(413) + "<html>nginx</html>",
        status(500) + "upstream timed out: context length exceeded",
    ],
)
def test_an_overflow_is_read_by_its_sense_and_gets_no_limit_that_it_does_not_state(message):
    assert read_failure(message) == Failure("refused")


@pytest.mark.parametrize(
    "message",
    [
        "StatusCode: 429, ThrottlingException: Too many tokens, please wait before trying again.",
        status(429) + "Requests have exceeded token rate limit of your current pricing tier.",
        status(429) + "You have sent too many tokens this hour.",
    ],
)
def test_a_throttle_is_no_overflow(message):
    assert read_failure(message) == Failure("rate")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (status(401) + "Incorrect API key provided: sk-1234", "key"),
        ("googleapi: Error 400: API key not valid. Please pass a valid API key.", "key"),
        (REFUSED + "Your credit balance is too low to access the API.", "quota"),
        (status(429) + "You exceeded your current quota of input tokens.", "quota"),
        ("StatusCode: 429, ThrottlingException: Too many tokens per day, please wait.", "quota"),
        ('Post "http://llm/v1/chat/completions": context deadline exceeded', "connection"),
        ("Client.Timeout exceeded while reading body", "connection"),
        ("dial tcp 192.0.2.1:8000: connect: connection refused", "connection"),
        (status(503) + "busy", "connection"),
        (REFUSED + "Input data may contain inappropriate content.", "content filter"),
        (REFUSED + "the prompt triggered the content management policy", "content filter"),
        (status(404) + "The model `m` does not exist.", "model setup"),
        (
            "agent model call failed: agent chain exceeded maximum iterations (100)",
            "model's answers",
        ),
        ("no content and tool calls in response: stop reason 'stop'", "model's answers"),
        (REFUSED + "request rejected by the gateway (code 7013)", ""),
        (REFUSED + "upstream connection closed", ""),
        (REFUSED + "context canceled", ""),
        (status(500) + "CUDA out of memory", ""),
    ],
)
def test_only_a_known_cause_is_harmless(message, cause):
    failure = read_failure(message)
    assert (failure.kind, failure.cause) == ("other", cause)
    assert (failure.is_harmless, failure.is_unread) == (bool(cause), not cause)


def test_an_error_that_an_earlier_release_stored_unread_is_read_again():
    stored = Failure(text=REFUSED + "Range of input length should be [1, 12288]", count=3)
    assert read_again(stored) == Failure("refused", input_limit=12288, count=3)
    assert read_again(Failure(text=status(401))).cause == "key"
    assert read_again(Failure("cut")) == Failure("cut")
