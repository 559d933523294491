"""A small graph network that re-scores superpixels. `scripts/fit_network.py` fits its weights.

From the `clues` of strokes, a box or clicks it makes a `guess`, which is evidence for the usual solve. The
same `layers`, with weights of their own, find the mistake that a correction lies in.
"""
