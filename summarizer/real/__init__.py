"""The parts that work on real text: summaries by a model, and token counts."""
