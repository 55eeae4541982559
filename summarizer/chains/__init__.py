"""Messages, and the turns and sections that they form."""
