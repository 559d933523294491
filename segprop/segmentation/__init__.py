"""From an image and strokes to a result: first among regions, then among pixels."""
