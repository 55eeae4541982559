"""One package for each page, with its views, forms and presenters."""
