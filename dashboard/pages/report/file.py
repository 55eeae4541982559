"""A report as one HTML file, with its styles and scripts inside."""

import hashlib
from base64 import b64encode
from importlib.metadata import version
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from dashboard.pages.report.contents import Handover
from dashboard.templatetags.formats import printable


def report_html(handover: Handover) -> str:
    scripts = [_static("plotly/plotly.min.js"), render_to_string("report/charts.js")]
    context = {
        "handover": handover,
        "report": handover.after,
        "analysis": handover.after.analysis,
        "version": version("chaintune"),
        "shared_styles": _static("chaintune/style.css"),
        "scripts": scripts,
        "digests": map(_digest, scripts),
    }
    return printable(render_to_string("report.html", context))


def _static(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")


def _digest(script: str) -> str:
    """The file's policy lets these scripts run, and no others."""
    return b64encode(hashlib.sha256(script.encode()).digest()).decode()
