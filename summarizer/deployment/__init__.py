"""The deployment that flows are judged against, and the operator's files that state it."""
