"""Facts about PentAGI: its settings, releases, agents and models."""
