"""Learning from strokes what each class looks like, as evidence for any picture."""
