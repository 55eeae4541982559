"""The URL is the state: what a page is asked, what it selects, and the links that keep both."""
