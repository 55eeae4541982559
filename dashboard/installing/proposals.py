"""Changes to an installation. What only fills a gap is taken, and anything else is shown first."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import reselect, reswap, retarget

from dashboard import encryption
from dashboard.installing.uploads import Upload, read_either
from dashboard.models import Installation
from dashboard.storage.installations import CurrentInstallation
from dashboard.storage.stamps import stamp_of
from dashboard.web.responses import HtmxRequest, go_to, notify
from summarizer import units
from summarizer.deployment.applying import apply
from summarizer.deployment.deployment import Deployment
from summarizer.deployment.differences import Difference, diff
from summarizer.deployment.envfile import EnvFile
from summarizer.deployment.files import changes_of_files
from summarizer.deployment.provider_config import ProviderConfig
from summarizer.deployment.provider_config.keys import seems_to_hold_a_key
from summarizer.errors import InputError

_MOST_SPELLED_OUT = 3
_NOT_KEPT = (
    "Your YAML seems to hold a key, so Chaintune keeps its models, prices and max_tokens, and none "
    "of its text. It will ask for the file again when there is something to change in it."
)


class Proposal(NamedTuple):
    deployment: Deployment
    notes: Sequence[str] = ()
    has_new_config: bool = False
    config: bytes | None = None  # the new YAML, unless it must not be kept
    server_url: str = ""  # of the model server, to be offered when a form asks for it


class _Sealed(msgspec.Struct, frozen=True):
    """A proposal while the operator looks at it. It travels in the page, encrypted."""

    stamp: str
    values: dict[str, str]
    served: dict[str, Any]
    config: bytes | None
    server_url: str


def from_files(start: Deployment, files: Sequence[Upload]) -> Proposal:
    read = [read_either(file) for file in files]
    envs = [found for _, found in read if isinstance(found, EnvFile)]
    configs = [(data, found) for data, found in read if isinstance(found, ProviderConfig)]
    if not read or len(envs) > 1 or len(configs) > 1:
        raise InputError("choose one .env, one provider's YAML, or both")
    data, config = configs[0] if configs else (None, None)
    deployment = apply(start, changes_of_files(envs[0] if envs else None, config))
    notes = [units.sentence(warning) for _, found in read for warning in found.warnings]
    provider = deployment.provider
    if provider.config_path and provider.named_slots is None:
        notes.append(f"The .env points to {provider.config_path}. Add that file too.")
    server_url = envs[0].server_url if envs else ""
    if data and seems_to_hold_a_key(data):
        return Proposal(deployment, [*notes, _NOT_KEPT], has_new_config=True, server_url=server_url)
    return Proposal(deployment, notes, bool(data), data, server_url)


def propose(
    request: HtmxRequest, current: CurrentInstallation, proposal: Proposal, back: str = ""
) -> HttpResponse:
    """Store the proposal if it replaces nothing, and else ask. `back` is where to go on to."""
    row, before = current.row, current.deployment
    rows = diff(before or current.stated, proposal.deployment)
    config = proposal.config if proposal.has_new_config else row.config
    replaces_config = row.config is not None and row.config != config
    server_url = proposal.server_url or row.server_url
    back = back or next_page(request, row)
    notify(request, messages.WARNING, proposal.notes)
    if not before or not (replaces_config or any(not change.fills_a_gap for change in rows)):
        row.config, row.server_url = config, server_url
        return save(request, row, proposal.deployment, rows, back)
    proposed = Installation()
    proposed.state(proposal.deployment)
    sealed = _Sealed(_stamp(row), proposed.values, proposed.served, config, server_url)
    context = {
        "changes": rows,
        "proposal": encryption.encrypt(msgspec.json.encode(sealed)),
        "installation": current,
        "next": back,
    }
    page = render(request, "installation/review.html", context)
    # The home page sends its files through htmx, which would put the answer under the form.
    return reswap(reselect(retarget(page, "#main"), "#main"), "outerHTML") if request.htmx else page


def save(
    request: HtmxRequest,
    row: Installation,
    deployment: Deployment,
    rows: Sequence[Difference],
    back: str,
) -> HttpResponse:
    row.state(deployment)
    row.save()
    messages.success(request, _saved(rows))
    return go_to(request, back)


def _saved(rows: Sequence[Difference]) -> str:
    if not rows:
        return "Your installation already had these values. Now it keeps them until you change it."
    if len(rows) > _MOST_SPELLED_OUT:
        return f"Your installation has {len(rows)} new values. Its page shows them all."
    values = "; ".join(f"“{row.label}” is now {row.after}" for row in rows)
    return f"Your installation was updated: {values}."


def accept(row: Installation, token: str) -> bool:
    """Store what the operator has looked at. False if the installation has changed since."""
    try:
        sealed = msgspec.json.decode(encryption.decrypt(token), type=_Sealed)
    except (encryption.LostKeyError, msgspec.DecodeError):
        return False
    if sealed.stamp != _stamp(row):
        return False
    row.values, row.served, row.config = sealed.values, sealed.served, sealed.config
    row.server_url = sealed.server_url
    row.save()
    return True


def next_page(request: HtmxRequest, row: Installation, field: str = "next") -> str:
    """Return the page of ours that the form names, or else the installation's."""
    url = request.POST.get(field, "")
    return url if url_has_allowed_host_and_scheme(url, None) else row.get_absolute_url()


def _stamp(row: Installation) -> str:
    return stamp_of(sorted(row.values.items()), msgspec.json.encode(row.served, order="sorted"))
