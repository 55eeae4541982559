"""Makes the stand-in answer as vLLM's source says, with a token for each word."""


def as_vllm(stand_in, window=100_000, names=("lab",)):
    def tokens_in(request):
        said = [message["content"] for message in request["messages"]]
        return sum(3 + len(text.split()) for text in said) + 50 * len(request.get("tools", ()))

    def complete(request):
        tokens, asked = tokens_in(request), request.get("max_tokens", 1)
        if tokens + asked <= window:
            return {"choices": [{"message": {"content": ""}}], "usage": {"prompt_tokens": tokens}}
        at_least = max(1, window - asked + 1)
        message = (
            f"This model's maximum context length is {window} tokens. However, you requested "
            f"{asked} output tokens and your prompt contains at least {at_least} input "
            "tokens."
        )
        return 400, {"error": {"message": message}}, {}

    entries = [{"id": name, "owned_by": "vllm", "max_model_len": window} for name in names]
    stand_in.routes |= {
        "/v1/models": {"data": entries},
        "/version": {"version": "0.31.0"},
        "/tokenize": lambda request: {"count": tokens_in(request)},
        "/v1/chat/completions": complete,
    }


def all_sent(stand_in):
    return " ".join(str(body) for _, body in stand_in.requests)
