"""Chaintune's own words, each explained where a page uses it. The glossary has them at length."""

from typing import NamedTuple


class Term(NamedTuple):
    word: str
    meaning: str


TERMS = {
    "base": Term(
        "base",
        "The whole deployment that a page starts from: either the one that the flow ran under, or "
        "the one that your PentAGI runs now. Every figure is that of the base with the listed "
        "changes.",
    ),
    "chain": Term(
        "chain",
        "One agent's list of messages. The agent sends its whole chain to the model at every call, "
        "so the chain has to fit the window.",
    ),
    "guard": Term(
        "guard",
        "From v2.2, PentAGI checks each request against the window, if it knows the window. It "
        "counts four bytes to a token, and shrinks a chain that looks too large. Real text often "
        "takes more tokens, so the server can still refuse the request.",
    ),
    "longer-run": Term(
        "longer run",
        "A deliberately hard test of what may come: your chains twice over, with their turns "
        "doubled and longer summaries, and synthetic flows if your sample is short. Many real "
        "runs need less.",
    ),
    "look-back": Term(
        "look-back",
        "A turn in which the agent uses a literal, such as an address, a path or a hash, that it "
        "first saw in an earlier tool result. It is kept if the model could still read that "
        "literal word for word, and lost if only a summary was left.",
    ),
    "max-tokens": Term(
        "max_tokens",
        "The longest answer that PentAGI asks for. Many servers keep that many tokens of the "
        "window free, so a high value leaves less for the prompt.",
    ),
    "next-call": Term(
        "next call",
        "The request that PentAGI would send after the last message on record. In a flow that "
        "died, it is the request that was refused.",
    ),
    "restore": Term(
        "restore",
        "When PentAGI gives an agent a new request, it first shrinks that agent's old chain by "
        "fixed, tight limits. No setting changes those limits.",
    ),
    "room": Term(
        "room",
        "The tokens that a prompt may have: the window, less what is kept free for the answer.",
    ),
    "section": Term(
        "section",
        "One request, from you or from another agent, and all the turns that answer it. Charts "
        "write it as §. The newest sections count as recent.",
    ),
    "single-exchange": Term(
        "single exchange",
        "One question to a model and its answer, outside any chain. The summarizer, the adviser, "
        "the reflector and the tool-call fixer work this way. These requests have to fit too.",
    ),
    "slot": Term(
        "slot",
        "One entry of the provider's configuration, which gives an agent its model and max_tokens. "
        "Most are named after their agent. The summarizer uses “simple”.",
    ),
    "turn": Term("turn", "One answer of the model, together with the results of its tool calls."),
    "word-for-word": Term(
        "word for word",
        "Text that the model still receives exactly as it was written, and not as a summary.",
    ),
}
# Those that are found in a generated sentence. The others are too common as plain words.
FOUND_IN_SENTENCES = (
    "guard",
    "longer-run",
    "look-back",
    "next-call",
    "single-exchange",
    "word-for-word",
)
