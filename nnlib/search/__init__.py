"""From a study's definition to its trials and finals. Read `objective` first, and then `coordinator`."""
