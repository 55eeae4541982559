import pytest
from django.core.management import call_command

from summarizer.pentagi.catalogue import MODELS


def test_lists_the_whole_catalogue(capsys):
    call_command("models")
    assert set(MODELS) <= set(capsys.readouterr().out.split())


def test_text_narrows_the_list(capsys):
    call_command("models", "GPT-5-Mini")
    _, row, gap, *_ = capsys.readouterr().out.splitlines()
    assert row.split() == ["openai/gpt-5-mini", "400,000", "272,000", "0.25", "2.00", "0.025"]
    assert not gap


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("gpt5", "Did you mean openai/gpt-5"),
        ("qwen3:32b", "served window with --window"),
        ("Qwen/Qwen3-32B", "served window with --window"),
        ("Qwen/Qwen3.5-27B", "served window with --window"),
        ("\x1b[2Jzzz", "no model “[2Jzzz”. For a model that is not listed"),
    ],
)
def test_no_match_exits_2_with_advice(capsys, text, advice):
    with pytest.raises(SystemExit, match="2"):
        call_command("models", text)
    assert advice in capsys.readouterr().err
