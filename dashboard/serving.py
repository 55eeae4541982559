"""The web server, set up for large requests on a machine that may be short of disk or memory."""

import copy
import ctypes
import platform
import socket
import sys
from contextlib import suppress
from typing import Any, cast

from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from dashboard.web.middleware import BODY_LOST, FORM_OVERHEAD
from summarizer import limits

_THREADS = 12
_LARGEST_OTHER_BODY = 256 * limits.MB  # above every limit but an upload's, so that those can answer
_SWITCH_SECONDS = 0.0005  # after each query a request waits this long for a thread that replays
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h


def web_server(listener: socket.socket) -> Any:
    _give_back_large_blocks()
    sys.setswitchinterval(_SWITCH_SECONDS)
    server: Any = create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=_THREADS,
        max_request_body_size=limits.UPLOAD.most + FORM_OVERHEAD,
        recv_bytes=256 * limits.KB,
        inbuf_overflow=limits.MB,  # a .env stays in memory
        outbuf_overflow=sys.maxsize,  # and so does a page, which then needs no disk
        ident="Chaintune",
    )
    server.channel_class = _Channel
    return server


def _give_back_large_blocks() -> None:
    """Have glibc return freed memory. Left alone, it keeps up to 64 MB for each thread."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2 * limits.MB)
        libc.mallopt(_M_TRIM_THRESHOLD, 4 * limits.MB)
        libc.mallopt(_M_ARENA_MAX, 1)


class _Spool(OverflowableBuffer):
    """Holds a request's body, and reads on if the disk is full, so that there can be an answer."""

    def __init__(self, overflow: int, headers: dict[str, str]) -> None:
        super().__init__(overflow)
        self.headers = headers

    def append(self, s: bytes) -> None:
        if BODY_LOST in self.headers:
            return
        try:
            super().append(s)
        except OSError:
            self.headers[BODY_LOST] = "1"
            with suppress(OSError):
                self.close()
            self.buf, self.strbuf = None, b""


class _Parser(HTTPRequestParser):
    path: str

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            if not self.path.endswith(reverse("upload")):  # only a backup may fill so much disk
                self.adj = copy.copy(self.adj)
                self.adj.max_request_body_size = _LARGEST_OTHER_BODY
            headers = cast("dict[str, str]", self.headers)
            self.body_rcv.buf = _Spool(self.adj.inbuf_overflow, headers)


class _Channel(HTTPChannel):
    parser_class = _Parser
