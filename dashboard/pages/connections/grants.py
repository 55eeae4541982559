"""What is lost when the database's user may not read one of PentAGI's tables, and the cure."""

from typing import NamedTuple

from dashboard.connectors.pentagi_database import Snapshot

_NO_REPORTS = (
    "From PentAGI v2.2 on, a refused primary agent or assistant is recorded only in msglogs and "
    "assistantlogs. Without them, Chaintune cannot see that death, and sends no alert."
)
_LOSSES = {
    "msglogs": _NO_REPORTS,
    "assistantlogs": _NO_REPORTS,
    "toolcalls": "Without toolcalls, Chaintune may miss an agent's death, and send no alert.",
    "assistants": "Without assistants, an assistant's provider and trace are unknown.",
    "providers": "Without providers, the max_tokens that were set in PentAGI's pages are unknown.",
    "goose_db_version": "Without goose_db_version, PentAGI's release is unknown.",
}


class Grant(NamedTuple):
    losses: list[str]
    statement: str


def missing_grant(source: Snapshot) -> Grant | None:
    if not (tables := source.forbidden_tables()):
        return None
    losses = dict.fromkeys(loss for table, loss in _LOSSES.items() if table in tables)
    return Grant([*losses], source.grant_statement(tables))
