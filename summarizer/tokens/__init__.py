"""From text to tokens: by estimate, by a ratio or with a tokenizer."""
