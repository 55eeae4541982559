import pytest

from summarizer.deployment import provider_config
from summarizer.deployment.provider_config.keys import PLACEHOLDER, without_keys

SECRET = "Zq81xT0pVw42LmNo93Ab7c"
PLAIN = """# For Qwen/Qwen3-Coder-480B-A35B-Instruct, with max_tokens: 8192 and a token budget.
pentester: &usual
  model: "Qwen/Qwen3-Coder-480B-A35B-Instruct"  # the key agent
  max_tokens: 8192
  reasoning: {effort: high}
  extra_body:
    chat_template_kwargs: {enable_thinking: false}
    stop: ["<|im_end|>"]
coder: *usual
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_with_no_key_is_kept_to_the_byte(end):
    data = PLAIN.replace("\n", end).encode()
    assert without_keys(data) == data


@pytest.mark.parametrize(
    ("more", "secret"),
    [
        ("api_key: {}", "hunter"),
        ("simple: {{n: 1, extra_body: {{headers: [Bearer {}]}}}}", SECRET),
        ("other: &k '{}'", SECRET),
        ("other: |\n  {}\nsimple: {{n: 1}}", SECRET),
        ("# password: {}", "hunter"),
        ("# old one was {}", SECRET),
        ("# sk-{}", "abcdefghij"),
        ("# https://me:{}@gpu/v1", "hunter"),
        ("---\nnote: {}", SECRET),
    ],
)
def test_no_key_is_kept_and_the_slots_stay(more, secret):
    data = f"{PLAIN}{more.format(secret)}\n".encode()
    kept = without_keys(data).decode()
    assert (secret in kept, kept.startswith(PLAIN)) == (False, True)
    assert PLACEHOLDER in kept or more.startswith("---")
    assert provider_config.read(kept.encode()).slots == provider_config.read(data).slots
