"""From files and traces to histories."""
