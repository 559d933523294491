"""Shapes from other programs' files: each format is read into `Annotation`s, numbered, and drawn."""

SUFFIXES = (".json", ".txt", ".xml")
