"""Template tags for help: a button that explains a word, and the link to a page's manual."""

import re

from django import template
from django.urls import reverse
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString, mark_safe

from dashboard.web.terms import FOUND_IN_SENTENCES, TERMS, Term

register = template.Library()
_HELP = {
    **dict.fromkeys(("home", "connect"), "importing.md"),
    **dict.fromkeys(("workbench", "compare", "presets"), "workbench.md"),
    **dict.fromkeys(("recommend", "job"), "recommending.md"),
    **dict.fromkeys(("installation", "model-run"), "installation.md"),
    **dict.fromkeys(("stream", "connection"), "streaming.md"),
}
_KEYS = {TERMS[key].word: key for key in FOUND_IN_SENTENCES}
_ANY = re.compile(rf"(?<![\w/.-])({'|'.join(_KEYS)})s?(?![\w/-])")


@register.simple_tag
def term(key: str, text: str = "") -> SafeString:
    return format_html(
        '<button type="button" class="term" popovertarget="term-{}">{}</button>',
        key,
        text or TERMS[key].word,
    )


@register.filter
def explained(sentence: str) -> SafeString:
    """Escape a sentence, and make a button of each term where it first appears."""
    seen = set()

    def button(found: re.Match[str]) -> str:
        if found[1] in seen:
            return found[0]
        seen.add(found[1])
        return term(_KEYS[found[1]], found[0])

    return mark_safe(_ANY.sub(button, conditional_escape(sentence)))


@register.simple_tag
def all_terms() -> dict[str, Term]:
    return TERMS


@register.simple_tag
def help_url(page: str) -> str:
    """Return the address of the manual's page for the page of that name."""
    return reverse("help", args=[_HELP.get(page, "tutorial.md")])
