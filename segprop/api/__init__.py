"""The public way in, for arrays. `segprop` itself exports these names."""
