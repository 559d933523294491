"""A small graph network that scores superpixels. `scripts/fit_network.py` fits its weights.

It has two parts, with the same layers but their own features and weights. `first` gives the first mask, and
`corrections` finds the mistake that a later mark lies in.
"""
