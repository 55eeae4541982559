"""The ways in which an installation gets its values: files, offers, questions and their review."""
