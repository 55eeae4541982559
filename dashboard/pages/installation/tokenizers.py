"""Adds and removes the tokenizers that can count a flow's text."""

import hashlib

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from dashboard.models import Tokenizer
from dashboard.storage import token_counts
from dashboard.web.responses import HtmxRequest
from summarizer import units
from summarizer.errors import InputError
from summarizer.tokens import tokenizer as tokenizers


@require_POST
def add_tokenizer(request: HtmxRequest) -> HttpResponse:
    """Store an uploaded tokenizer, or download one by its name.

    A name goes only to Hugging Face: a path typed in a browser must not read the server's files.
    """
    files, name = request.FILES.getlist("file"), units.one_line(request.POST.get("name", ""))
    try:
        if not files and not name:
            raise InputError("Name a Hugging Face model, or choose a tokenizer.json.")
        definition = files[0].read() if files else tokenizers.download_definition(name)
        tokenizers.TokenCounter(definition)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("installation")
    tokenizer, _ = Tokenizer.objects.get_or_create(
        digest=hashlib.sha256(definition).hexdigest()[:32],
        defaults={"name": name or units.one_line(files[0].name or ""), "definition": definition},
    )
    messages.success(request, f"Added “{tokenizer}”. Choose it in a workbench, under Assumptions.")
    return redirect("installation")


@require_POST
def delete_tokenizer(request: HtmxRequest, tokenizer_id: int) -> HttpResponse:
    token_counts.forget(get_object_or_404(Tokenizer, pk=tokenizer_id))
    return redirect("installation")
