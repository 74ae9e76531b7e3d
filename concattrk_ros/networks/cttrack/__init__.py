"""CTTrack. Sections, tables, figures and equations are those of "Compact Transformer Tracker with Correlative Masked
Modeling"."""
