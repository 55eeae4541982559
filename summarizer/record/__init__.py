"""What PentAGI recorded of a run besides its text: models, bills, summaries and failed calls."""
