"""A report, laid out for the shell and for programs."""
