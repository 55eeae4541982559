"""Large synthetic inputs."""

import csv
import gzip
import io
import json
from functools import cache
from itertools import cycle, islice

from summarizer.intake.builtin.chains import synthetic_chain
from summarizer.intake.builtin.sample import SCRIPTS
from tests.harness.data import DATA, as_lines, export_rows, unzipped


@cache
def _chain(script: int, turns: tuple[int, ...]) -> str:
    recording = synthetic_chain(SCRIPTS[script]._replace(turns=turns), script)
    return f"[{b','.join(message.body for message in recording.messages).decode()}]"


def many_chains(count: int) -> bytes:
    """One flow whose chains have 50 calls each, in three sections."""
    agents = [number for number, script in enumerate(SCRIPTS) if script.task_id]
    rows = (
        f'{{"id":{row},"flow_id":1,"task_id":{row},"type":{json.dumps(SCRIPTS[script].agent)},'
        f'"chain":{_chain(script, (16, 20, 14))}}}\n'
        for row, script in enumerate(islice(cycle(agents), count), 1)
    )
    return gzip.compress("".join(rows).encode(), compresslevel=1)


def long_chain(calls: int) -> bytes:
    """A pentester's, in sections of 100 calls."""
    return _chain(1, (100,) * (calls // 100)).encode()


def recorded_flows(count: int) -> bytes:
    """A recorded run of PentAGI, again and again as new flows."""
    text = unzipped(DATA / "recorded/defaults/msgchains.csv.gz").decode()
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    content: bytes = as_lines(
        row
        | {"id": int(row["id"]) + 1000 * copy, "flow_id": copy, "chain": json.loads(row["chain"])}
        for copy in range(1, count + 1)
        for row in rows
    )
    return content


def export_of(size: int) -> bytes:
    """The sample database's rows, summarizer rows included, again and again as new flows."""
    rows = export_rows()
    copies = -(-size // len(as_lines(rows)))
    content: bytes = as_lines(
        row | {"id": row["id"] + 1000 * copy, "flow_id": row["flow_id"] + 10 * copy}
        for copy in range(copies)
        for row in rows
    )
    return content
