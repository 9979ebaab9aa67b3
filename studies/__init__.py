"""The built-in studies: one short script a question."""
