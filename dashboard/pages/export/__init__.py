"""Export: the .env, the YAML, the report and the stripped flow."""
