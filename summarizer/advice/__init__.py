"""The recommender: settings and max_tokens that fit, on longer runs too."""
