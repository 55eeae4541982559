"""Flows with no text: sizes, counts, look-backs, the bill and the record.

A pentest's chains cannot go into a repository or a bug report, but a replay needs none of their
text. `writing` makes such a file, `reading` reads it, and `layout` is its format.
"""
