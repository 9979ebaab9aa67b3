"""A study as its author states it: read, checked and written down again. Start at `fields`."""
