"""Marks that the answer so far contradicts, and what they change."""
