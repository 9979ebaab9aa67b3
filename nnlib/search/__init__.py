"""From a definition to recorded trials and finals."""
