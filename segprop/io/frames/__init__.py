"""Pictures in order of time, read one at a time: from a folder, a video or a time series."""
