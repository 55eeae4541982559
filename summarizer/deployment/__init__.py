"""What flows are held against, and the files that state it."""
