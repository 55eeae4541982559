"""The system's Chromium. Its headless shell opens a page in a fraction of the time."""

import shutil

_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_ARGUMENTS = ["--disable-background-networking", "--disable-gpu"]


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=_ARGUMENTS)


def launch_with_profile(playwright, folder, **options):
    """Only a profile on disk keeps compiled scripts, which halves the time to a page of charts."""
    return playwright.chromium.launch_persistent_context(
        folder, executable_path=find_chromium(), args=_ARGUMENTS, **options
    )


def words_and_controls(page):
    """What shows with nothing unfolded. Of a list's options, only the chosen one counts."""
    script = r"""() => {
      const count = (text) => text.split(/\s+/).filter((word) => /\w/.test(word)).length;
      const shown = (query) => [...document.querySelectorAll(query)]
        .filter((each) => each.checkVisibility() && !each.closest(".modebar, .skip"));
      const chosen = (list) => list.selectedOptions[0].text;
      const unchosen = shown("select")
        .reduce((sum, each) => sum + count(each.innerText) - count(chosen(each)), 0);
      const controls = shown("a, button, input:not([type=hidden]), select, summary");
      return [count(document.body.innerText) - unchosen, controls.length];
    }"""
    return page.evaluate(script)
