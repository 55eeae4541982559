"""The advice that the pages and the commands give with a refused upload."""

from summarizer.intake.backups.commands import HOW_TO_DUMP

__all__ = ["HOW_TO_DUMP"]
