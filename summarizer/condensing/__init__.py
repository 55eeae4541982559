"""The summarizer at work on text: prompts, and messages in and out."""
