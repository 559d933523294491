"""Objects that keep their numbers through time."""
