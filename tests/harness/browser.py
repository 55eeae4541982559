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
