import json
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from summarizer import limits
from summarizer.deployment.provider_config import SlotConfig, patch, read, write
from summarizer.errors import InputError
from summarizer.pentagi.catalogue import SLOTS, Prices

FILE = """\
# Our lab
simple:
    model: 'small'   # cheap
    max_tokens: 4000 # was 2000
    extra_body:
        kwargs: {thinking: false}

agent:
    model: "Qwen/Qwen3-32B"
    max_tokens: 32768
    reasoning:
        max_tokens: 1024
    price: {input: 0.3, output: 1.2, cache_read: 0.03}

coder:
    temperature: 0.2  # steady
"""
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "no last line end": lambda text: text.rstrip().encode(),
    "tabs before comments": lambda text: text.replace(" #", "\t#").encode(),
    "two documents": lambda text: f"---\n{text}---\nsimple: 1\n".encode(),
}


def loaded(data):
    return YAML(typ="safe", pure=True).load(data)


def patched(text, **max_tokens):
    return patch(text.encode(), max_tokens).decode()


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_reads_slots_with_their_fallbacks(save):
    small = SlotConfig("small", 4000, None)
    large = SlotConfig("Qwen/Qwen3-32B", 32768, Prices(0.3, 1.2, 0.03))
    found = read(save(FILE))
    assert found.warnings == []
    assert found.slots == {
        "simple": small,
        "simple_json": small,
        "primary_agent": large,
        "assistant": large,
        "coder": SlotConfig("", None, None),
    }


def test_json_reads_alike():
    assert read(json.dumps(loaded(FILE), indent="\t").encode()) == read(FILE.encode())


def test_a_slot_that_sets_no_option_counts_as_missing():
    found = read(b"primary_agent: {model: m}\nassistant: {}\ncoder:\nrefiner: {price: {input: 1}}")
    assert found.slots == dict.fromkeys(("primary_agent", "assistant"), SlotConfig("m", None))
    assert "line 4: refiner sets no model or option" in found.warnings[0]


@pytest.mark.parametrize(
    ("spelt", "value"), [("8_192", 8192), ("0x2000", 8192), ("010", 8), ("8e3", 8000), ("0", None)]
)
def test_numbers_are_read_as_go_reads_them(spelt, value):
    assert read(f"coder: {{max_tokens: {spelt}}}".encode()).slots["coder"].max_tokens == value


def test_warns_of_a_key_that_no_break_spaces_left_outside_its_slot():
    (warning,) = read("coder:\n\xa0\xa0max_tokens: 9".encode()).warnings
    assert warning.startswith("line 2: PentAGI ignores max_tokens outside a slot.")


def test_warns_of_what_pentagi_would_ignore():
    text = b"Coder: {n: 1}\nsummarizer: {n: 1}\nsimple:\n  maxTokens: 9\n  n: 1\nhunter2: x"
    assert read(text).warnings == [
        "line 1: PentAGI ignores “Coder”. Did you mean coder?",
        "line 2: PentAGI ignores “summarizer”. Did you mean simple, which serves the summarizer?",
        "line 4: PentAGI ignores “maxTokens”. Did you mean max_tokens?",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a provider's configuration"),
        ("API_KEY=hunter2\nB=1", "line 1: this is not a provider's"),
        ("services:\n  key: hunter2", "not a provider's configuration"),
        ("coder: hunter2", "line 1, coder: PentAGI would refuse"),
        ("coder:\n  max_tokens: hunter2", "line 2, coder.max_tokens: .* plain number"),
        ('coder:\n  max_tokens: "8192"', "line 2.* without quotes"),
        ("coder:\n  max_tokens: -1", "line 2.* from 0 to"),
        ("coder:\n  max_tokens: 1e999", "line 2.* from 0 to"),
        ("coder:\n  price:\n    input: 0,3", "line 3, coder.price.input"),
        ("coder:\n  model: [hunter2]", "line 2, coder.model"),
        ("coder:\n  json: hunter2", "line 2.* true or false"),
        ("coder:\n  hunter2: 1\n  hunter2: 2", "line 3: this key is given twice"),
        ("coder:\n\tmodel: hunter2", "line 2 .* not tabs"),
        ('coder:\n  model: "hunter2\n  n: 1\n', "line 2 is not valid"),
        ("```yaml\ncoder: {n: 1}\n```", "line 1 .* backticks"),
        ('// hunter2\n{\n"coder": {"n": 1}}', "starts a comment"),
        ("coder:\n  n: 1\n  model:\xa0hunter2\n  top_k: 1", "line 3 .* no-break space"),
        ("coder: *hunter2", "line 1: this alias names no anchor"),
        ("coder: &hunter2 {<<: *hunter2}", "names no anchor"),
        ("coder: !!python/object/apply:hunter2 []", "line 1: a tag"),
        ("coder:\n  model: hunter2\x00", "line 2 has a control character"),
        ('coder: {model: "\\Uffffffff"}', "not valid YAML"),
        ("coder: " + "[" * 5000, "over the limit of 32 levels"),
        ("#" * (limits.PROVIDER_CONFIG.most + 1), "over the limit of 256 KB"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25)),
            "aliases written out is over the limit",
        ),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_fault_is_placed_and_not_quoted(text, message):
    with pytest.raises(InputError, match=message) as raised:
        read(text.encode())
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_patch_keeps_every_other_byte(save):
    wanted = {"primary_agent": 4096, "assistant": 4096, "coder": 5000, "refiner": 6000}
    added = "    max_tokens: 5000\n\nrefiner:\n    max_tokens: 6000\n"
    assert patch(save(FILE), wanted) == save(FILE.replace("32768", "4096") + added)
    assert patch(save(FILE), {"simple": 4000}) == save(FILE)


def test_a_slot_that_fell_back_keeps_its_keys_and_its_json_mode():
    before, after = loaded(FILE), loaded(patched(FILE, assistant=2048, simple=100))
    assert after["assistant"] == before["agent"] | {"max_tokens": 2048}
    assert after["simple_json"] == before["simple"] | {"json": True}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "coder: &a\n  max_tokens: 9\nrefiner: *a # same\n",
            "coder: &a\n  max_tokens: 5\nrefiner: {<<: *a, max_tokens: 9} # same\n",
        ),
        ("x: &a {max_tokens: 9}\ncoder:\n  <<: *a\n", "{}  max_tokens: 5\n"),
        (
            "coder: {max_tokens: &n 9, max_length: *n}\nrefiner: {max_tokens: *n}",
            "coder: {max_tokens: &n 5, max_length: 9}\nrefiner: {max_tokens: 9}",
        ),
        (
            "coder: &a {model: m}\nrefiner:\n  <<: *a\n",
            "coder: &a {model: m, max_tokens: 5}\nrefiner:\n  <<: {model: m}\n",
        ),
        ("coder: # later\nsimple: {}", "coder: {max_tokens: 5} # later\nsimple: {}"),
        ("coder:\n  max_tokens:\n  n: 1", "coder:\n  max_tokens: 5\n  n: 1"),
        ("coder:\n  model: |\n    m\n", "{}  max_tokens: 5\n"),
        ('{"coder":{"n":1}}', '{"coder":{"n":1, "max_tokens": 5}}'),
    ],
)
def test_patches_in_each_style(text, expected):
    assert patched(text, coder=5) == (
        text + expected[2:] if expected.startswith("{}") else expected
    )


def random_file(random):
    """Slots in every style, some of them sharing values and blocks with earlier ones."""
    lines, blocks, numbers = [], [], []
    for place, name in enumerate(random.sample([*SLOTS, "agent"], random.randint(1, 7))):
        if blocks and random.random() < 0.2:
            lines.append(f"{name}: *{random.choice(blocks)}  # note {place}")
            continue
        options = [f"model: 'm:{place}'", "top_p: 0.5", "extra_body: {a: [1, é]}"]
        options += [f"price: {{input: {place}}}", f"max_tokens: &n{place} {place + 100}"]
        options += [f"max_length: *{anchor}" for anchor in numbers[-1:]]
        options += [f"<<: *{anchor}" for anchor in random.sample(blocks, min(1, len(blocks)))]
        keys = random.sample(options, random.randint(0, len(options)))
        if options[4] in keys:
            numbers.append(f"n{place}")
        elif numbers and random.random() < 0.3:
            keys.append(f"max_tokens: *{random.choice(numbers)}")
        if not keys or random.random() < 0.3:
            lines.append(f"{name}: &b{place} {{{', '.join(keys)}}}  # note {place}")
        else:
            indent = " " * random.randint(1, 4)
            lines += [f"{name}: &b{place}  # note {place}", *(indent + key for key in keys)]
        blocks.append(f"b{place}")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(80))
def test_a_patch_changes_max_tokens_and_nothing_else(seed):
    random = Random(seed)
    text = random_file(random)
    if is_json := seed % 4 == 0:
        text = json.dumps(loaded(text), indent=random.choice([None, 2, "\t"]))
    wanted = {slot: random.choice([100, 4096]) for slot in random.sample(SLOTS, 5)}
    result = patched(text, **wanted)

    before, after = read(text.encode()).slots, read(result.encode()).slots
    for slot, config in before.items():
        assert after[slot] == replace(config, max_tokens=wanted.get(slot, config.max_tokens))
    assert {slot: after[slot].max_tokens for slot in wanted} == wanted
    reloaded = json.loads(result) if is_json else loaded(result)
    for name, keys in loaded(text).items():
        keys = {key: value for key, value in keys.items() if key != "max_tokens"}
        assert keys.items() <= reloaded[name].items()
    assert result.count("# note") == text.count("# note")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(), st.text())
def test_a_new_file_holds_any_name_and_comment_as_text(name, comment):
    slots = {
        "simple_json": SlotConfig(f'"\n{name}: #', 4096, Prices(1e-7, 2.0, 0.5)),
        "coder": SlotConfig("", None),
    }
    text = write(slots, [comment, "a\npentester: {n: 1}\x85b: \uffff"])
    assert loaded(text).keys() == slots.keys()
    assert loaded(text)["simple_json"]["model"] == slots["simple_json"].model
    slots["simple_json"] = replace(slots["simple_json"], model='"a#')
    assert read(write(slots, [comment]).encode()).slots == slots


def test_a_new_file_keeps_what_pentagi_sends_without_one():
    text = write({"simple_json": SlotConfig("", 4096)}, provider="custom")
    expected = {"max_tokens": 4096, "temperature": 1.0, "top_p": 1.0, "n": 1, "json": True}
    assert loaded(text) == {"simple_json": expected}
