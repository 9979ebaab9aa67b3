"""The figures and tables, a subject to a module, each with its caption."""
