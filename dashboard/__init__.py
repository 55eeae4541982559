"""The Django project around the summarizer: its storage, pages, API, jobs and commands."""
