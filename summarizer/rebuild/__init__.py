"""From database rows, which hold condensed chains, back to whole histories."""
