"""Boxes and outlines: objects that the user has told apart, which are laid over the rest."""
