"""Reading photos, strokes and truth, and writing results."""
