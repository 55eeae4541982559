import pytest

from summarizer.deployment.provider_config.keys import seems_to_hold_a_key
from tests.harness.data import DATA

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
def test_a_plain_file_holds_no_key(end):
    assert not seems_to_hold_a_key(PLAIN.replace("\n", end).encode())


def test_ordinary_values_a_hash_and_a_price_are_no_keys():
    lines = (DATA / "own/own.provider.yml").read_bytes().splitlines(keepends=True)
    assert seems_to_hold_a_key(b"".join(lines))
    assert not seems_to_hold_a_key(b"".join(line for line in lines if b"api_key" not in line))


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
def test_a_key_is_found_wherever_it_stands(more, secret):
    assert seems_to_hold_a_key(f"{PLAIN}{more.format(secret)}\n".encode())
