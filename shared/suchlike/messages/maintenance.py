"""The verbs of checking a library."""
