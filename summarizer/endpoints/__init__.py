"""Requests to model servers that the operator named."""
