"""From features and evidence to a result, on a graph of superpixels or of pixels."""
