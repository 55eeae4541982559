"""How model servers word their errors: the exact wordings that we know, and their general sense.

The messages are hostile text, so every repetition in a pattern is bounded.
"""

import re

_NUMBER = r"(?<![0-9.])([0-9]{1,3}(?:,[0-9]{3}){1,2}|[0-9]{1,9})(?![0-9]|\.[0-9]| ?[kmg]i?b?\b)"


class Wordings:
    """Patterns that mean the same. In a pattern, # stands for the number that is wanted."""

    def __init__(self, *patterns: str) -> None:
        self.patterns = [re.compile(text.replace("#", _NUMBER), re.IGNORECASE) for text in patterns]

    def are_in(self, text: str) -> bool:
        return any(pattern.search(text) for pattern in self.patterns)

    def number_in(self, text: str) -> int | None:
        """Return the number in the first pattern that matches. A zero states nothing."""
        for pattern in self.patterns:
            if found := pattern.search(text):
                return int(found[1].replace(",", "")) or None
        return None


STATUS = Wordings(
    r"(?:status ?(?:code)?|\berror(?: code)?|\bHTTP)[:= ]{1,2}([45][0-9]{2})\b",
    r"^([45][0-9]{2})\b",
)

# The limits that a refusal can state.

# Each table finds one number, which stands where a wording has #. A server's message usually
# needs a wording in one table of limits, and another in PROMPT_TOKENS.
WINDOW = Wordings(
    r"maximum context (?:length|limit) (?:is |of |\()#",  # vLLM, OpenAI, DeepSeek, OpenRouter
    r"context length is only #",  # vLLM
    r"maximum model length of #",
    r"greater than max_model_len ?[=(](?:max_total_tokens=)?#",
    r"(?:maximum allowed|model's context) length \(#",  # SGLang
    r"max_completion_tokens is too large.{0,60}supports at most #",
    r"available context size \(#",  # llama.cpp
    r"\bn_ctx\W{1,3}#",  # llama.cpp, LM Studio
    r"loaded with (?:a )?context length of only #",  # LM Studio
    r"exceed context limit: \d{1,9} \+ \d{1,9} > #",  # Anthropic
    r"prompt is too long: \d{1,9} tokens > #",
    r"model with # maximum context length",  # Mistral
    r"exceeded model token limit: #",  # Kimi
    r"`max_new_tokens` must be <= #\. Given: \d{1,9} `inputs`",  # Text Generation Inference
    r"current length is \d{1,9} while limit is #",  # Cerebras
    r"in its # token context window",  # PentAGI's guard
)
INPUT_LIMIT = Wordings(
    r"input token count.{0,30} exceeds the maximum number of tokens allowed \(?#",  # Gemini
    r"range of input length should be \[\d{1,9}, ?#",  # Qwen
    r"input tokens exceed the configured limit of #",  # OpenAI
    r"max(?:imum)?[ _](?:prompt|input)[ _](?:length|tokens)(?: is | of |=|: )#",  # xAI, LiteLLM
    r"`inputs` must have less than # tokens",  # Text Generation Inference
    r"prompt token count of \d{1,9} exceeds the limit of #",
)
_OUTPUT = (
    r"(?:max[_ ]?(?:(?:completion|output|new)[_ ]?)?tokens|maximum (?:output )?tokens|num_predict)"
)
OUTPUT_LIMIT = Wordings(
    r"maximum tokens you requested exceeds? the model limit of #",  # Bedrock
    r"supports at most # completion tokens",  # OpenAI, SGLang
    r"max_tokens: \d{1,9} > #",  # Anthropic
    r"cannot be greater than max_model_len ?[=(](?:max_total_tokens=)?#",  # vLLM
    rf"{_OUTPUT}[^\[\n]{{0,60}}\[\d{{1,9}}, ?#\]",  # a range, as DeepSeek, Qwen and GLM give it
    rf"(?<!\+ `){_OUTPUT}\W{{0,3}}(?:must|should) be "
    r"(?:less than or equal to|at most|<=|between \d{1,9} and) `?#",
)
# Gemini names the first value that it does not take.
OUTPUT_BOUND = Wordings(r"maxOutputTokens value of .{0,80} to # \(exclusive\)")

# What the refused call asked for.

ASKED_MAX_TOKENS = Wordings(
    r"requested # output tokens",
    r"# (?:tokens for|in) the (?:completion|output)",
    r"tokens'? is too large: #",
    r"tokens=# ?cannot be greater",
    r"exceed context limit: \d{1,9} \+ #",
    r"max_tokens: # > ",
    r"maxOutputTokens value of #",
    r"and # `max_new_tokens`",
)
# vLLM stops counting at the limit, so its “at least” is not among these.
PROMPT_TOKENS = Wordings(
    r"(?:prompt contains|request has|fills it with|you passed|is estimated at) # input tokens",
    r"\(# in (?:the messages|your prompt)[,;]\s\d{1,9} (?:in|for) the completion",
    r"# tokens from the input messages",
    r"# of text input",
    r"(?:messages resulted in|current length is|prompt token count of) #",
    r"(?:prompt|request) contains # tokens",
    r"(?:request|input|input length|input token count) \(#",
    r"prompt \(length #",
    r"(?:exceed context limit|prompt is too long|n_keep): #",
    r"trying to keep the first # tokens",
    r"Got=#",
    r"Given: # `inputs`",
)
TOOL_TOKENS = Wordings(r"# of tool input", r"# in the functions")  # counted beside the prompt

# What tells the kind of server, by its key in `deployment.servers`.
SERVERS = {
    "vllm-0.32": Wordings("even without any output tokens|leaving no room for output tokens"),
    "vllm": Wordings(r"requested # output tokens|'max_completion_tokens' is too large"),
    "sglang": Wordings(
        r"from the input messages|tokens\) (?:exceeds the maximum|is longer than)",
        r"(?<!')max_completion_tokens is too large",
    ),
    # LM Studio runs llama.cpp.
    "llama.cpp": Wordings(
        "exceeds the available context size|context size has been exceeded|n_keep: "
    ),
}
GUARD = Wordings(r"is estimated at # input tokens and leaves no room for an answer")
SHARED_CACHE = Wordings("context size has been exceeded")

# The sense of a message: something that has a size, near a word for too much of it.

_CONTEXT = r"context[ _-]?(?:length|window|size|limit)|max_(?:model|seq)_len"
_SIZED = (
    rf"(?:{_CONTEXT}|prompt|input|messages\b|conversation|history|tokens?\b|payload|body|entity"
    r"|length|\bsize\b)"
)
_EXCESS = (
    r"(?:exceed|overflow|too[ _](?:long|large|big|many|high)|(?:longer|larger|greater|more) than"
    r"|over (?:the|its) |above (?:the )?max|surpass|(?:not|n't) fit|limit reached|is full)"
)
_NEAR = r"[^\n]{0,70}?"
TOO_LARGE = Wordings(
    rf"{_SIZED}{_NEAR}{_EXCESS}",
    rf"{_EXCESS}{_NEAR}{_SIZED}",
    r"(?:request|message|text|content|string)[ _](?:(?:is|was) )?too[ _](?:long|large|big)",
    r"context[ _](?:is |was )?(?:overflow|exceeded|full|too )",
    r"exceeds? (?:the )?(?:\w{1,9} )?context",
    r"(?:reduce|shorten) (?:the |your )?(?:length|size|prompt|input|messages)",
    r"ContextWindowExceeded|expected maxLength|prompt: length|max_tokens must be at least 1, got -",
    r"超长|过长|(?:超过|超出).{0,20}(?:长度|上下文|token)|(?:长度|上下文).{0,20}(?:超过|超出|超限)",
)
MAX_TOKENS_TOO_HIGH = Wordings(rf"{_OUTPUT}{_NEAR}(?:{_EXCESS}|range)", rf"range of {_OUTPUT}")
NAMES_THE_PROMPT = Wordings(r"prompt|input|messages\b|context")
NAMES_THE_WINDOW = Wordings(_CONTEXT)
# In an unknown wording, a number is taken for a limit only where the words beside it say so.
_IS = r"(?: is| of| \(|:|=| limit| only){0,3} ?"
LIKELY_WINDOW = Wordings(rf"(?:{_CONTEXT}){_IS}#(?: tokens|[.,;]|$)", r"#[ -]token context")
LIKELY_INPUT_LIMIT = Wordings(
    rf"(?:input|prompt)(?: token| length)? limit{_IS}#(?: tokens|[.,;]|$)"
)

# Limits on an account.

TOKEN_RATE = Wordings(
    r"tokens?[ _](?:per|a)[ _]min|tokens?/min|\bI?TPM\b|input_token_count|Limit type: tokens",
    r"too many tokens, please wait|token rate limit|throttl.{0,60}tokens",
)
NOT_OF_A_PROMPT = Wordings(r"output tokens per min|tokens per day|PerDay")
RATE_LIMIT = Wordings(r"\blimit:? #", r"\bof # (?:input )?tokens per min")
RATE_REQUESTED = Wordings(r"\bRequested #")
QUOTA = Wordings(
    r"quota|rate[ _-]?limit|too many requests|tokens per day|output tokens per min|usage limit",
    r"credit balance|more credits|insufficient[ _](?:balance|credits|funds)",
    r"budget has been exceeded",
    r"billing|arrearage|余额不足",
)

# The other causes that have nothing to do with size, whatever the status.
HARMLESS = {
    "key": Wordings(
        r"(?:invalid|incorrect|missing|wrong|expired|no)[ _](?:x-)?api[ _-]?key|unauthori[sz]ed",
        r"api[ _-]?key.{0,40}(?:invalid|not valid|expired|missing)",
        r"authentication[ _]?(?:error|fail)",
        r"security token.{0,40}(?:invalid|expired)|AccessDenied|permission[ _]denied",
    ),
    "content filter": Wordings(
        r"content[ _]?(?:filter|policy|management|moderation|exists risk)|ResponsibleAIPolicy",
        r"safety system|usage polic|data_?inspection_?failed|inappropriate content",
        r"PROHIBITED_CONTENT",
        r"considered high risk|flagged (?:as|for|by)|sensitive content|敏感内容",
    ),
    "model setup": Wordings(
        r"model_not_found|model.{0,80}(?:not found|does not exist)|model not exist|invalid model",
        r"does not support tools|enable-auto-tool-choice|unsupported[ _](?:parameter|value)",
    ),
    "model's answers": Wordings(
        r"^no content and tool calls in response|^no choices in response",
        r"^reflector called too many",
        r"^agent chain exceeded maximum iterations|^tool '\w{1,60}' repeated \d{1,9} times",
    ),
}
HARMLESS_STATUSES = {
    **dict.fromkeys((401, 403), "key"),
    **dict.fromkeys((402, 429), "quota"),
    404: "model setup",
    **dict.fromkeys((408, 502, 503, 504, 529), "connection"),
}
CONNECTION = Wordings(
    r"connection (?:refused|reset|closed|error)|no such host|dial tcp|broken pipe|\bEOF\b|x509",
    r"\btls\b",
    r"deadline exceeded|timed? ?out|network error|unreachable|overloaded|service unavailable",
)
