"""The rules of PentAGI, written once: the pass, the window guard and the agent loop."""
