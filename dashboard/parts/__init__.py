"""What several pages show alike, such as the list of changes. Their templates are in parts/."""
