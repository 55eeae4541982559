"""The system's Chromium. Its headless shell opens a page in a fraction of the time."""

import shutil

_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


def launch(playwright):
    arguments = ["--disable-background-networking", "--disable-gpu"]
    return playwright.chromium.launch(executable_path=find_chromium(), args=arguments)
