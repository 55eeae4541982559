"""Work that takes long or runs in the background: searches, real runs and the watch."""
