"""Unpacks what is wrapped around a file: compression, zip, tar, and pg_dump's own archives."""

import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import PurePosixPath
from typing import IO, TYPE_CHECKING

from summarizer import limits, units
from summarizer.errors import InputError
from summarizer.intake.backups.commands import HOW_TO_DUMP
from summarizer.streams import CHUNK, Stream, damaged, decompressed, metered, unpacking

if TYPE_CHECKING:
    from pgdumplib.models import Entry

    from summarizer.intake.backups.custom_format import Archive

Member = tuple[str, Stream]  # its name is blank for a file that was in no archive

_ZIP, _PG_DUMP = (b"PK\x03\x04", b"PK\x05\x06"), b"PGDMP"
_TAR = re.compile(rb".{257}ustar[\0 ]", re.DOTALL)
_NESTING = limits.Limit("the nesting of archives", 4, "levels")
_MEMBERS = limits.Limit("the number of files in an archive", 10_000, "")
_OF_A_FILE_MANAGER = re.compile(r"(^|/)(__MACOSX/|\._|\.DS_Store$)")
_TABLE_FILE = re.compile(r"(?:^|/)(\d{1,9})\.dat(?:\.gz)?$")


def is_archive(start: bytes) -> bool:
    return start.startswith((*_ZIP, _PG_DUMP)) or b"ustar" in start[:300]


def files_in(source: IO[bytes]) -> Iterator[Member]:
    """Give the file itself, or each file in it, unpacked. Read each before asking for the next."""
    data = metered(source.read, limits.Meter(limits.UPLOAD))
    return _Unpacker().files("", data, 0, source if source.seekable() else None)


class _Unpacker:
    def __init__(self) -> None:
        self.size = limits.Meter(limits.BACKUP)
        self.members = limits.Meter(_MEMBERS)

    def files(
        self, name: str, data: Stream, depth: int, on_disk: IO[bytes] | None = None
    ) -> Iterator[Member]:
        _NESTING.check(depth)
        start = data.peek(CHUNK)
        if (inside := decompressed(data, self.size)) is not data:
            yield from self.files(name, inside, depth + 1)
        elif start.startswith(_ZIP):
            yield from self._files_among(self._in_zip(data, on_disk), depth)
        elif _TAR.match(start):
            yield from self._files_among(self._in_tar(data), depth)
        elif start.startswith(_PG_DUMP):
            yield name, self._plain_dump(data, iter(()))
        else:
            yield name, data

    def _files_among(self, members: Iterator[Member], depth: int) -> Iterator[Member]:
        for name, data in members:
            self.members.add(1)
            if _OF_A_FILE_MANAGER.search(name):
                continue
            if PurePosixPath(name).name == "toc.dat":
                yield "", self._plain_dump(data, members)
                return
            if _TABLE_FILE.search(name):
                raise _in_a_folder()
            yield from self.files(units.one_line(name), data, depth + 1)

    def _in_zip(self, data: Stream, on_disk: IO[bytes] | None) -> Iterator[Member]:
        with ExitStack() as stack:
            if on_disk is None:  # a zip's index is at its end
                on_disk = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(data, on_disk)
            try:
                archive = stack.enter_context(zipfile.ZipFile(on_disk))
                files = [info for info in archive.infolist() if not info.filename.endswith("/")]
                for info in sorted(files, key=lambda info: not info.filename.endswith("toc.dat")):
                    read = partial(_read_member, archive.open(info))
                    yield info.filename, unpacking("zip", read, self.size)
            except NotImplementedError:
                raise InputError("this zip's compression is not read. Unzip it first.") from None
            except RuntimeError:
                raise InputError("this zip has a password. Unzip it first.") from None
            except (zipfile.BadZipFile, ValueError, OSError, EOFError):
                raise damaged("zip") from None

    def _in_tar(self, data: Stream) -> Iterator[Member]:
        try:
            with tarfile.open(fileobj=data, mode="r|", bufsize=64 * limits.KB) as archive:
                for info in archive:
                    if info.isfile() and (member := archive.extractfile(info)):
                        # A sparse file is larger than the tar, so it counts once more.
                        size = self.size if info.issparse() else limits.Meter(limits.BACKUP)
                        yield info.name, unpacking("tar", partial(_read_member, member), size)
                    else:
                        self.members.add(1)
        except tarfile.TarError:
            raise damaged("tar") from None

    def _plain_dump(self, data: Stream, following: Iterator[Member]) -> Stream:
        """Convert one of pg_dump's archives. `following` has the files after a toc.dat."""
        # pgdumplib is slow to import, and most commands never need it.
        from summarizer.intake.backups.custom_format import Archive, stream_of

        archive = Archive(data)
        tables = archive.tables() if archive.has_rows else self._table_files(archive, following)
        return metered(stream_of(archive.plain_dump(tables)).read, self.size)

    def _table_files(
        self, archive: "Archive", files: Iterator[Member]
    ) -> Iterator[tuple["Entry", Iterator[bytes]]]:
        waiting = dict(archive.wanted)
        for name, data in files:
            self.members.add(1)
            numbered = None if _OF_A_FILE_MANAGER.search(name) else _TABLE_FILE.search(name)
            if numbered and (entry := waiting.pop(int(numbered[1]), None)):
                yield entry, iter(partial(decompressed(data, self.size).read, CHUNK), b"")
        if waiting:
            raise _in_a_folder()


def _read_member(member: IO[bytes], size: int) -> bytes:
    try:
        return member.read(size)
    except (zipfile.BadZipFile, tarfile.TarError) as error:
        raise EOFError from error


def _in_a_folder() -> InputError:
    return InputError(
        "this is only a part of a dump that pg_dump -Fd or -Ft wrote, or its toc.dat does not come "
        f"first. Put the whole folder in a zip, or dump again. {HOW_TO_DUMP}"
    )
