"""The verbs of generative classes."""
