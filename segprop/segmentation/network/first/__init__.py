"""The network for first masks. From strokes, clicks or a box, it scores each class in each superpixel."""
