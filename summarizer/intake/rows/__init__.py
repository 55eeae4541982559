"""PentAGI's tables, and the histories that can be rebuilt from them."""
