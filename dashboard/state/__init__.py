"""A page's state, which is its query string: reading it, linking to it, and the replay for it."""
