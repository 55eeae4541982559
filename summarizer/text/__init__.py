"""What is measured of a text, so that no replay needs it again: its counts and its literals."""
