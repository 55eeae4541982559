"""Readers for the files that operators have."""
