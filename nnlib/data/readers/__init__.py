"""From a name, a file, a folder or arrays to examples as they were written."""
