"""What a replay means: its measures, its verdict and its findings, and how they are printed."""
