"""Telling one foreground from its ground, given only a box or a few clicks.

There are no strokes to compare superpixels with, so the network makes the first guess with no answer to start
from; in a stack, `solids` does. The guess is evidence for the usual solve.
"""
