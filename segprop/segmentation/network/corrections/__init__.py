"""The one way to correct: a mark that the answer so far contradicts mends the mistake that it lies in.

The picture is sampled around the mark (`sampling`), and cut into superpixels along its edges and along the
mask (`regions`). The network guesses from their `features` which of those are wrong, and the usual solve
finds the `outline`. Only pixels that are joined to the mark change.
"""
