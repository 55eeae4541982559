"""Connections to other systems. Each is made only when the operator asks for it."""
