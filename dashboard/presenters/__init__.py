"""From an analysis to the typed records that templates lay out."""
