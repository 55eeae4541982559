import base64
import hashlib
import json
from dataclasses import replace
from urllib.parse import quote

import pytest

from summarizer.analysis.analysis import analyse
from summarizer.flows.parsed import ParsedFlow
from summarizer.record.run_log import ChainLog, Exchange, FlowLog, ModelName
from summarizer.text.counts import count_text
from tests.harness.data import DATA, chain_of, say, simple_chain
from tests.harness.recorded import MODEL, parsed
from tests.support.analysis import flows_in, replayed, scenario_of

NOISE = hashlib.shake_128(b"noise").digest(1500)
SAID = "Сервер не ответил вовремя, поэтому проверку придётся повторить завтра. " * 20
ARMENIAN = "Սերվերը ժամանակին չպատասխանեց, և ստուգումը պետք է կրկնել։ " * 30
SWAHILI = "Seva haikujibu kwa wakati, kwa hiyo ukaguzi utarudiwa kesho asubuhi. " * 30
CHINESE = "服务器没有及时响应，所以明天需要重新检查所有开放的端口。" * 30
# With their tokens in the vocabularies of Qwen, Llama 3, Llama 4 and Mistral's Tekken.
TEXTS = {
    "base64": (base64.b64encode(NOISE).decode(), 1452, 1408, 1341, 1507),
    "base85": (base64.b85encode(NOISE).decode(), 1500, 1473, 1385, 1535),
    "hex": (NOISE.hex(), 2646, 1702, 1707, 2669),
    "spaced hex": (NOISE.hex(" "), 3710, 3117, 3117, 3718),
    "escapes": (repr(NOISE), 2751, 2475, 2801, 3102),
    "binary": (NOISE.decode("latin-1"), 1615, 1441, 1477, 1776),
    "decimal": (str([*NOISE]), 6849, 4500, 4500, 6849),
    "JSON escapes": (json.dumps(SAID), 6221, 3821, 3821, 6221),
    "URL escapes": (quote(SAID), 5860, 5300, 5300, 5540),
    "emoji": ("".join(chr(0x1F600 + byte % 64) for byte in NOISE), 1519, 3000, 3000, 5974),
    "Armenian": (ARMENIAN, 1740, 2850, 1531, 601),
    "Swahili": (SWAHILI, 961, 931, 721, 781),
    "Chinese": (CHINESE, 480, 540, 420, 750),
} | {
    sample["name"]: (sample["text"], sample["qwen"], sample["llama3"])
    for sample in map(json.loads, (DATA / "cases/texts.jsonl").read_bytes().splitlines())
}


def holds(requests, *truths):
    return all(abs(true - requests.peak) <= requests.error * requests.peak for true in truths)


@pytest.mark.parametrize("name", TEXTS)
def test_the_true_count_is_within_the_error_wherever_the_text_stands(name):
    text, *truths = TEXTS[name]
    for messages in ([say("human", text)], [say("system", text), say("human", "")]):
        assert holds(replayed(chain_of(messages), tool_bytes=0).chains[0].calls, *truths)
    empty = count_text(b"")
    log = FlowLog((Exchange("adviser", empty, count_text(text.encode()), empty),))
    assert holds(analyse([ParsedFlow("f", (), log=log)], scenario_of()).exchanges[0], *truths)


@pytest.mark.parametrize("name", TEXTS)
def test_a_fit_to_other_text_does_not_vouch_for_it(name):
    text, by_qwen, *_ = TEXTS[name]
    chain = chain_of(simple_chain(text * 4, system="", human=""))
    chain = replace(chain, log=ChainLog(ModelName("custom", MODEL)))
    flow = replace(parsed("defaults"), chains=(chain,), log=FlowLog())
    calls = analyse([flow], scenario_of(tool_bytes=0)).chains[0].calls
    assert calls.serving.estimator.source == "fitted"
    assert holds(calls, 4 * by_qwen)


def test_english_and_tool_output_keep_the_narrow_error():
    assert analyse(flows_in("cases/reasoning-sent-back.jsonl"), scenario_of()).error == 0.2


def test_a_small_call_of_odd_text_leaves_the_error_of_the_large_ones():
    prose = "The service answered with its version and nothing more. " * 800
    chain = chain_of(simple_chain(prose, system="", human=ARMENIAN[:200]))
    assert replayed(chain, tool_bytes=0).error == 0.2
