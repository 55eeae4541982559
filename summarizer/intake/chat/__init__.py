"""Chat messages, in PentAGI's, OpenAI's and Anthropic's forms."""
