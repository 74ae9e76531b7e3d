"""Running the tracker over recordings, and scoring it."""
