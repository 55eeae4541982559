"""The inspector: what the model received at one call."""
