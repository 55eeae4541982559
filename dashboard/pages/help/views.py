"""Serves the manual, so that help needs no network.

Each page keeps its file's name in its URL, so the manual's links work as they are written.
"""

from pathlib import Path

import markdown
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from dashboard.pages.help.contents import CONTENTS

# A wheel has the manual inside the package, and a checkout has it beside.
_PACKAGE = Path(__file__).parents[2]
_DOCS = _PACKAGE / "docs" if (_PACKAGE / "docs").is_dir() else _PACKAGE.parent / "docs"


@require_safe
def show_help(request: HttpRequest, name: str) -> HttpResponseBase:
    # Only a file that is listed is ever opened, so no name can lead out of the folder.
    files = {path.relative_to(_DOCS).as_posix(): path for path in _DOCS.rglob("*.*")}
    if not (path := files.get(name)):
        raise Http404
    return _page(request, name, path) if path.suffix == ".md" else FileResponse(path.open("rb"))


def _page(request: HttpRequest, name: str, path: Path) -> HttpResponse:
    text = path.read_text("utf-8")
    html = markdown.markdown(text, extensions=["tables", "fenced_code", "toc"])
    # What can scroll sideways has to be reachable by keyboard.
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>')
    html = html.replace("</table>", "</table></div>").replace("<pre>", '<pre tabindex="0">')
    context = {
        "name": name,
        "title": text.partition("\n")[0].removeprefix("# "),
        "manual": mark_safe(html),  # the project's own text, which no user can write to
        "contents": CONTENTS,
    }
    return render(request, "help.html", context)
