"""The sample data, and short ways to write messages."""

import gzip
import io
import json
from functools import cache
from pathlib import Path

from summarizer.chains.history import build_history
from summarizer.chains.messages import call_part, message, outline_of, result_message
from summarizer.flows.parsed import ParsedChain
from summarizer.intake.files import read_files

DATA = Path(__file__).parent.parent / "data"
DATABASE = DATA / "database"
EXPORT = DATABASE / "msgchains.jsonl.gz"
INDEX = json.loads((DATABASE / "originals/index.json").read_text())


def unzipped(path):
    return gzip.decompress(path.read_bytes())


def json_lines(path):
    return [json.loads(line) for line in unzipped(path).splitlines()]


def as_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def original_path(name):
    return DATABASE / f"originals/{name}.json.gz"


def original(name):
    return json.loads(unzipped(original_path(name)))


def export_rows(flow_id=None):
    return [row for row in json_lines(EXPORT) if flow_id in (None, row["flow_id"])]


@cache
def conformance_cases():
    return json_lines(DATA / "conformance/cases.jsonl.gz")


def conformance_chain(path):
    return json.loads(unzipped(DATA / "conformance" / path))


def history_of(messages, counted=True, **options):
    return build_history([outline_of(stored, counted=counted) for stored in messages], **options)


def chain_of(messages, agent="pentester"):
    return ParsedChain(history_of(messages), agent, agent)


def read(content, name="chain.json"):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    return read_files([(name, io.BytesIO(data))])


def shape(recording):
    history = recording.history
    return len(history.turns), len(history.sections), history.size


def shapes(flows):
    return [shape(chain) for flow in flows for chain in flow.chains]


@cache
def export_shapes():
    return shapes(read(unzipped(EXPORT)))


def say(role, text):
    return {"role": role, "text": text}


def turn(result, tool="terminal", call_id="c1", arguments="{}"):
    return [
        message("ai", [call_part(call_id, tool, arguments)]),
        result_message(call_id, tool, result),
    ]


def simple_chain(*results, system="system", human="human"):
    turns = [stored for result in results for stored in turn(result)]
    return [say("system", system), say("human", human), *turns]
