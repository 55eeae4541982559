"""The migrations' frozen copies produce what format 4 stored."""

import json
import sqlite3

import msgspec

from dashboard.encryption import decrypt
from dashboard.migrations._frozen.encryption import encrypt
from dashboard.migrations._frozen.outlines import outline_of
from tests.harness.data import DATA, unzipped


def test_the_frozen_outlines_are_those_that_format_4_stored():
    database = sqlite3.connect(":memory:")
    content = bytearray(unzipped(DATA / "stored/format-4.sqlite3.gz"))
    content[18:20] = b"\1\1"  # a database in memory cannot have a write-ahead log
    database.deserialize(bytes(content))
    rows = database.execute("SELECT body, outline FROM dashboard_message").fetchall()
    database.close()
    assert len(rows) > 100
    for body, outline in rows:
        assert msgspec.json.encode(outline_of(json.loads(body))) == outline


def test_what_a_migration_encrypts_can_be_read():
    assert decrypt(encrypt(b"synthetic")) == b"synthetic"
