import codecs
import json

import pytest

from summarizer.deployment import envfile, provider_config
from summarizer.errors import InputError
from summarizer.pentagi.settings import DEFAULT_PRESET, VARIABLES, Preset, effective

NAME = "SUMMARIZER_LAST_SEC_BYTES"
LOWERED = Preset.from_values({NAME: 30000})
ENCODINGS = {
    "plain": lambda text: text.encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize(
    "line",
    ["{}={}", 'export {}="{}"', "{}='{}' # why", "  {} = {}  ", "{}={} # not 5", '{}="{}"#c'],
)
def test_the_way_a_file_is_saved_changes_nothing(encode, line):
    def file(value):
        return encode(f'{line.format(NAME, value)}\n\n# café\nKEY="two\n{NAME}=1"\nLAST=x')

    is_utf16 = b"\0" in file(30000)
    warnings = ["Compose refuses a .env in UTF-16. Save it as UTF-8."] if is_utf16 else []
    assert envfile.read(file(30000)) == envfile.EnvFile(LOWERED, 1, warnings)
    assert envfile.patch(file(40000), LOWERED).content == file(30000)


def test_there_are_fourteen_variables_and_they_survive_a_round_trip():
    preset = Preset.from_values(
        {v.name: not v.default if v.setting.is_switch else 7 for v in VARIABLES}
    )
    assert envfile.read(envfile.write(preset).encode()) == envfile.EnvFile(preset, 14, [])


def test_the_later_line_wins_and_blank_takes_the_roles_default():
    text = f"{NAME}=junk\n{NAME}=30000\nASSISTANT_{NAME}=5\nASSISTANT_{NAME}=\n"
    assert envfile.read(text.encode()).preset == LOWERED


def test_zero_takes_the_agents_default_for_the_assistant_too():
    preset = envfile.read(f"ASSISTANT_{NAME}=0".encode()).preset
    assert effective(preset.assistant).last_sec_bytes == 51200


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        (f"{NAME}=50KB", "Write 51200."),
        (f"{NAME}=51,200", "Write 51200."),
        (f"{NAME}=٥", "digits only"),
        (f"{NAME}=1e5", "digits only"),
        (f"{NAME}={'9' * 5000}", "over the limit"),
        (f"{NAME} 5", "cannot be read"),
        (f"- {NAME}=5", "cannot be read"),
        (f'    "{NAME}=5",', "cannot be read"),
        (f"[PATH=/bin {NAME}=5]", "cannot be read"),
        (f"{NAME}= # note", "Move it to a line of its own."),
        (f"{NAME}=5\t# note", "Move it to a line of its own."),
        (f"{NAME}=5# note", "digits only"),
        (f"{NAME}='${{B:-5}}'", "digits only"),
        (f"{NAME}=${{KEY}}", "what it expands to"),
        (f"{NAME}=${{B:-5", "is not closed"),
        (f"{NAME}=${{B:?needed}}", "no line above sets B"),
        ("SUMMARIZER_USE_QA=yes", "Write true or false."),
    ],
)
def test_a_value_that_pentagi_would_refuse_gets_the_line_and_the_mend(line, mend):
    with pytest.raises(InputError) as refusal:
        envfile.read(f"KEY=sk-secret\n\n\n{line}\n".encode())
    assert str(refusal.value).startswith("line 4, SUMMARIZER_")
    assert mend in str(refusal.value)
    assert "sk-secret" not in str(refusal.value)


def test_an_open_quote_does_not_leak_the_lines_below():
    with pytest.raises(InputError) as refusal:
        envfile.read(f'{NAME}="5\nK=sk-1"\n'.encode())
    assert "sk-1" not in str(refusal.value)


@pytest.mark.parametrize(
    "name", [NAME.lower(), "SUMMARIZER_LAST_SEC_BYTE", "SUMARIZER_LAST_SEC_BYTES"]
)
def test_a_misspelt_name_is_ignored_with_a_warning(name):
    found = envfile.read(f"OPEN_AI_KEY=x\nASSISTANT_USE_AGENTS=true\n{name}=5".encode())
    assert found[:3] == (
        DEFAULT_PRESET,
        0,
        [f"line 3: PentAGI ignores {name}. Did you mean {NAME}?"],
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"{NAME}=30000\n"),
        ("A=1\r\nB=2", f"A=1\r\nB=2\r\n{NAME}=30000\r\n"),
        (f"{NAME}=\nSUMMARIZER_USE_QA=\n", f"{NAME}=30000\nSUMMARIZER_USE_QA=\n"),
        (f"{NAME}= # note\n", f"{NAME}= 30000 # note\n"),
        (f"{NAME}=1\n{NAME}=50KB\n", f"{NAME}=1\n{NAME}=30000\n"),
        (f"{NAME}: 5\nSUMMARIZER_USE_QA=T\n", f"{NAME}: 30000\nSUMMARIZER_USE_QA=T\n"),
        (f"{NAME}=30000\t# note\n", f"{NAME}=30000 # note\n"),
        (f"{NAME}=${{B:-30000}}\n", f"{NAME}=${{B:-30000}}\n"),
        (
            f"{NAME}=76800\nASSISTANT_{NAME}=${NAME}",
            f"{NAME}=30000\nASSISTANT_{NAME}=76800",
        ),
        (f"# {NAME}=1\nA=\nbroken line\n", f"# {NAME}=1\nA=\nbroken line\n{NAME}=30000\n"),
    ],
)
def test_a_patch_touches_only_what_it_must(before, after):
    assert envfile.patch(before.encode(), LOWERED).content.decode() == after


def test_a_patch_refuses_an_open_quote_rather_than_drop_the_lines_below():
    with pytest.raises(InputError, match="line 1"):
        envfile.patch(f'{NAME}="5\nKEY="sk-1"\n'.encode(), LOWERED)


def test_a_comment_cannot_start_a_line_of_its_own():
    text = envfile.write(DEFAULT_PRESET, [f"model\n{NAME}=1\r{NAME}=2\u2028x"])
    assert text.splitlines()[0] == f"# model {NAME}=1 {NAME}=2 x"


def test_a_variable_swallowed_by_an_open_quote_is_not_taken_for_its_default():
    with pytest.raises(InputError, match="line 1: a quote is left open, and hides"):
        envfile.read(f'KEY="open\n{NAME}="5"\n'.encode())


@pytest.mark.parametrize(
    "text",
    [
        "X: 30000",
        "X=${B:-30000}",
        'X="${B-30000}" # note',
        "B=\nX=${B:-${C:-30000}}",
        "B=30\nX=${B}000\nB=1",
        "B=30000\nX=$B",
        "B=1\nX=${B:+30000}",
        "B=\nX=3${B-9}${B:+9}${C+9}0000",
        "B=30000\nX=${B:?needed}",
        "X=30000\t # note",
    ],
)
def test_what_compose_takes_is_read_as_compose_reads_it(text):
    assert envfile.read(text.replace("X", NAME).encode()) == envfile.EnvFile(LOWERED, 1, [])


def test_a_reference_to_the_shell_is_blank_and_says_so():
    found = envfile.read(f"{NAME}=${{SIZE}}".encode())
    assert found.preset == DEFAULT_PRESET
    assert found.warnings == [f"line 1, {NAME}: no line above sets SIZE, so it is left blank"]


@pytest.mark.parametrize("line", ["KEY=sk-${secret", "KEY=${SECRET:?}", "a secret"])
def test_another_line_that_compose_refuses_gets_a_warning_that_does_not_quote_it(line):
    found = envfile.read(f"{NAME}=30000\n{line}\n".encode())
    (warning,) = found.warnings
    assert (found.preset, warning[:6], "secret" in warning.lower()) == (LOWERED, "line 2", False)


def test_references_that_double_at_each_line_stay_small():
    assert envfile.read(b"A=xx\n" + b"A=$A$A\n" * 200 + f"{NAME}=30000".encode()).found == 1


@pytest.mark.parametrize(
    "content",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\nA=1",
        b"Dear all,\nthe run is over.\n",
        b"id,type,chain\n1,coder,[]\n",
        b"pentester:\n  model: qwen\n  max_tokens: 8192\n",
        b'[{"role": "user", "content": "A=1"}]',
        b"services:\n  pentagi:\n    env_file: .env\n",
    ],
)
def test_what_is_no_settings_file_is_neither_read_nor_patched(content):
    with pytest.raises(InputError, match=r"\.env"):
        envfile.read(content)
    with pytest.raises(InputError, match=r"\.env"):
        envfile.patch(content, LOWERED)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "OPEN_AI_KEY=\nASK_USER=true\n"])
def test_a_env_that_sets_none_of_the_variables_is_read_and_patched(text):
    found = envfile.read(text.encode())
    assert (found.preset, found.found, len(found.warnings)) == (DEFAULT_PRESET, 0, 1)
    assert envfile.patch(text.encode(), LOWERED).content.decode() == f"{text}{NAME}=30000\n"


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize(
    "text",
    [
        "services:\n  db:\n    environment: [A=1]\n  pentagi:\n    environment:\n      - X=30000\n",
        "services:\n  pentagi:\n    environment: !override\n      X: 30000\n      A: ${A}\n",
        "x-a: &a {X: 30000}\nx-b: &b {X: 1}\nservices:\n  p:\n    environment: {<<: [*a, *b]}\n",
        "x-a: &a {X: 1}\nservices:\n  p:\n    environment: {X: '30000', <<: *a}\n",
        '[\n  {"Id": "1", "Config": {"Env": ["KEY=a$b", "X=30000"]}}\n]\n',
        '["PATH=/bin","X=30000"]\n',
    ],
)
def test_settings_are_read_from_a_compose_file_and_from_docker_inspect(encode, text):
    content = encode(text.replace("X", NAME))
    assert envfile.read(content)[:2] == (LOWERED, 1)
    with pytest.raises(InputError, match=r"only a \.env can be patched"):
        envfile.patch(content, LOWERED)


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ("\n      - X=${X:-}", "line 4, X: the Compose file takes its value from elsewhere"),
        (" [X]", "from elsewhere"),
        (" {X: }", "from elsewhere"),
        (" {X: 50KB}", "line 3, X: PentAGI would not start"),
        (" [X=1]\n  other:\n    environment: [X=2]", "different settings"),
        (' ["KEY=sk-secret', "line 3 is not valid YAML"),
    ],
)
def test_a_compose_file_that_does_not_settle_the_settings_is_refused(environment, cause):
    text = f"services:\n  pentagi:\n    environment:{environment}\n".replace("X", NAME)
    with pytest.raises(InputError, match=cause.replace("X", NAME)) as refusal:
        envfile.read(text.encode())
    assert "sk-secret" not in str(refusal.value)


CUSTOM = "LLM_SERVER_URL=http://gpu:8000/v1\nLLM_SERVER_KEY=sk-secret\nLLM_SERVER_MODEL=Qwen/Q\n"
ON_HOST = "PENTAGI_LLM_SERVER_CONFIG_PATH=./mine.yml\nLLM_SERVER_CONFIG_PATH="
CONF = "/opt/pentagi/conf"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{CUSTOM}OLLAMA_SERVER_URL=\nOLLAMA_SERVER_MODEL=llama", ("Qwen/Q", "vllm", "")),
        (f"{CUSTOM}{ON_HOST}{CONF}/custom.provider.yml", ("Qwen/Q", "vllm", "./mine.yml")),
        (f"{CUSTOM}{ON_HOST}{CONF}/shipped.yml", ("Qwen/Q", "vllm", f"{CONF}/shipped.yml")),
        (f"{CUSTOM}{ON_HOST}", ("Qwen/Q", "vllm", "")),
        (
            "LLM_SERVER_MODEL=old\nOLLAMA_SERVER_URL=http://gpu\nOLLAMA_SERVER_MODEL=qwen3:8b",
            ("qwen3:8b", "ollama", ""),
        ),
        ("OLLAMA_SERVER_MODEL=qwen3:8b", ("qwen3:8b", "ollama", "")),
        ("LLM_SERVER_URL=\nOLLAMA_SERVER_URL=\nOLLAMA_SERVER_MODEL=llama", ("", None, "")),
    ],
)
def test_a_env_names_the_provider_that_it_sets_up_and_nothing_else(text, expected):
    found = envfile.read(text.encode())
    assert (found.model, found.server, found.config_path) == expected
    assert "sk-secret" not in repr(found)
    assert "gpu" not in repr(found._replace(server_url=""))


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("http://gpu:11434/v1", "ollama"),
        ("http://[::1]:11434", "ollama"),
        ("gpu:11434/v1/", "ollama"),
        ("http://me:pass@gpu:11434/v1", "ollama"),
        ("http://gpu:11434LLM_SERVER_KEY=x", "ollama"),
        ("http://gpu:8000/v1", "vllm"),
        ("http://me:11434@gpu/v1", "vllm"),
        ("http://gpu/to:11434/v1", "vllm"),
    ],
)
def test_port_11434_is_ollama_even_with_no_model(url, server):
    assert envfile.read(f"LLM_SERVER_URL={url}".encode()).server == server


REASONING = "LLM_SERVER_PRESERVE_REASONING"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{CUSTOM}{REASONING}=true", True),
        (f"{REASONING}=1", True),
        (f"{CUSTOM}{REASONING}=", False),
        (CUSTOM, False),
        (f"OLLAMA_SERVER_URL=http://gpu\n{REASONING}=true", None),
        (f"{NAME}=1", None),
    ],
)
def test_only_a_custom_endpoint_says_whether_reasoning_is_sent_back(text, expected):
    assert envfile.read(text.encode()).reasoning is expected


def test_a_reasoning_switch_that_pentagi_would_refuse_is_refused():
    with pytest.raises(InputError, match=f"line 4, {REASONING}: .* Write true or false"):
        envfile.read(f"{CUSTOM}{REASONING}=yes".encode())


KEY = "sk-Zq7Xw9Jv3Kp5Qz8Wx2Vj4Pk6"
PIECES = [KEY[at : at + 4] for at in range(len(KEY) - 3)]


def told(reader, text):
    try:
        return repr(reader(text.encode()))
    except InputError as error:
        return str(error)


@pytest.mark.parametrize(
    "line",
    [
        *("LLM_SERVER_MODEL=qwen3:8b", "LLM_SERVER_MODEL=", 'LLM_SERVER_MODEL="qwen'),
        *("LLM_SERVER_CONFIG_PATH=/a.yml", "PENTAGI_LLM_SERVER_CONFIG_PATH=./a.yml"),
        *(f"{NAME}=5", f"{NAME}=", f"{NAME}=$B", f"{NAME}=${{B", "SUMMARIZER_USE_QA=t", NAME),
        f"{REASONING}=true",
    ],
)
def test_a_lost_line_break_shows_no_part_of_a_key(line):
    for gap in ("", " ", "\t", "\\n", "\u2028", "#"):
        for following in (f"K={KEY}", f"OPEN_AI_KEY: {KEY}", f'K={KEY}\nB="', KEY, KEY[3:]):
            joined = f"{line}{gap}{following}"
            for text in (
                f"LLM_SERVER_URL=http://gpu\n{joined}\n",
                json.dumps(["LLM_SERVER_URL=http://gpu", f"ASSISTANT_{NAME}=1", joined]),
            ):
                said = told(envfile.read, text)
                assert not [piece for piece in PIECES if piece in said], text


def test_a_key_before_a_name_is_not_quoted_as_a_misspelling():
    (warning,) = envfile.read(f"KEY=\n{KEY[:12]}{NAME}=5".encode()).warnings
    assert warning == f"line 2: PentAGI ignores that name. Did you mean {NAME}?"


@pytest.mark.parametrize("name", [NAME, "LLM_SERVER_MODEL", REASONING])
def test_a_variable_that_has_run_into_a_key_is_missed_aloud(name):
    assert envfile.read(f"KEY={KEY}{name}=1".encode()).warnings == [
        f"line 1: {name} is inside another variable's value, so it sets nothing"
    ]


def test_a_patch_does_not_write_over_a_key_that_follows_a_setting():
    with pytest.raises(InputError, match="Put the line break back"):
        envfile.patch(f"{NAME}=5OPEN_AI_KEY={KEY}".encode(), LOWERED)


@pytest.mark.parametrize(
    "rest", [f" api_key: {KEY}", f"api_key:{KEY}", f"\n    {KEY}", f" OPEN_AI_KEY={KEY}", KEY]
)
@pytest.mark.parametrize("quote", ["", '"'])
def test_nor_does_a_yaml_show_a_key_that_has_run_into_a_model(rest, quote):
    said = told(provider_config.read, f"coder:\n  model: {quote}qwen{rest}{quote}\n")
    assert said.startswith("line 2")
    assert not [piece for piece in PIECES if piece in said]


@pytest.mark.parametrize(
    "model",
    [
        "hf.co/unsloth/Qwen3-32B-GGUF:Q4_K_M",
        "/models/snapshots/9216db5781bf21249d130ec9da846c4624c16137",
        "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3d4e5f6",
        "task-specific-finetune-v2",
        "My Model",
    ],
)
def test_an_odd_name_is_still_a_model(model):
    assert envfile.read(f"LLM_SERVER_MODEL={model}".encode()).model == model
