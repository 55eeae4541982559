"""A whole flow: with its text as it was read, and as the numbers that a replay takes."""
