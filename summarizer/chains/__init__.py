"""Messages, and the pairs and sections that they form."""
