"""The commands that make a backup.

They use no pipe, no redirection and no absolute path. PowerShell recodes what passes through the
first two, and Git Bash rewrites the third.
"""

from summarizer.intake.rows.other_tables import TABLES

_FILE = "pentagi.sql.gz"
_DUMP = f"docker exec pgvector pg_dump -U postgres -d pentagidb -Z 6 -f {_FILE}"
_COPY = f"docker cp pgvector:{_FILE} {_FILE}"
_CLEAN_UP = f"docker exec pgvector rm {_FILE}"

BACKUP_COMMAND = f"{_DUMP}\n{_COPY}\n{_CLEAN_UP}"
DUMP_COMMAND = (
    f'{_DUMP} -t "*.({"|".join(["msgchains", *TABLES])})"'  # only the tables that we read
)
HOW_TO_DUMP = f"To make a dump that Chaintune reads, run “{_DUMP}” and then “{_COPY}”."
HOW_TO_DUMP_LESS = (
    f"To dump only the tables that are read, run “{DUMP_COMMAND}” and then “{_COPY}”."
)
