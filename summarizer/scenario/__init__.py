"""The question that a replay answers, and the one parser that pages and commands read it with."""
