"""Installation: the deployment that the operator's PentAGI runs now."""
