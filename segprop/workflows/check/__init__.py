"""The pages by which counted and tracked objects are checked."""
