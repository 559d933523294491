"""From an image to the numbers that its graph is built on."""
