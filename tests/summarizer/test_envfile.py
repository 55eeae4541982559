import codecs

import pytest

from summarizer import envfile
from summarizer.errors import InputError
from summarizer.settings import DEFAULT_PRESET, VARIABLES, Preset, effective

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

    assert envfile.read(file(30000)) == (LOWERED, 1, [])
    assert envfile.patch(file(40000), LOWERED).content == file(30000)


def test_there_are_fourteen_variables_and_they_survive_a_round_trip():
    preset = Preset.from_values(
        {v.name: not v.default if v.setting.is_switch else 7 for v in VARIABLES}
    )
    assert envfile.read(envfile.write(preset).encode()) == (preset, 14, [])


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
        (f"{NAME}: 5", "cannot be read"),
        ("SUMMARIZER_USE_QA=yes", "Write true or false."),
    ],
)
def test_a_value_that_pentagi_would_refuse_gets_the_line_and_the_mend(line, mend):
    with pytest.raises(InputError) as refusal:
        envfile.read(f"KEY=sk-secret\n\n\n{line}\n".encode())
    assert str(refusal.value).startswith("line 4, SUMMARIZER_")
    assert mend in str(refusal.value)


def test_an_open_quote_does_not_leak_the_lines_below():
    with pytest.raises(InputError) as refusal:
        envfile.read(f'{NAME}="5\nK=sk-1"\n'.encode())
    assert "sk-1" not in str(refusal.value)


@pytest.mark.parametrize(
    "name", [NAME.lower(), "SUMMARIZER_LAST_SEC_BYTE", "SUMARIZER_LAST_SEC_BYTES"]
)
def test_a_misspelt_name_is_ignored_with_a_warning(name):
    found = envfile.read(f"OPEN_AI_KEY=x\nASSISTANT_USE_AGENTS=true\n{name}=5".encode())
    assert found == (DEFAULT_PRESET, 0, [f"line 3: PentAGI ignores {name}. Did you mean {NAME}?"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"{NAME}=30000\n"),
        ("A=1\r\nB=2", f"A=1\r\nB=2\r\n{NAME}=30000\r\n"),
        (f"{NAME}=\nSUMMARIZER_USE_QA=\n", f"{NAME}=30000\nSUMMARIZER_USE_QA=\n"),
        (f"{NAME}= # note\n", f"{NAME}= 30000 # note\n"),
        (f"{NAME}=1\n{NAME}=50KB\n", f"{NAME}=1\n{NAME}=30000\n"),
        (f"{NAME}: 5\nSUMMARIZER_USE_QA=T\n", f"{NAME}=30000\nSUMMARIZER_USE_QA=T\n"),
        (f"# {NAME}=1\nbroken line\n", f"# {NAME}=1\nbroken line\n{NAME}=30000\n"),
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


def test_a_variable_swallowed_by_an_open_quote_gets_a_warning():
    found = envfile.read(f'KEY="open\n{NAME}="5"\n'.encode())
    assert found.warnings == ["line 1 cannot be read, and hides a summarizer variable"]
