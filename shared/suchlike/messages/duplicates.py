"""The verbs of finding copies."""
