"""SAM's answers as evidence. The graph weighs them, settles overlaps and outlines, and keeps the strokes."""
