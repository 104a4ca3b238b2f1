"""Ingest: scan, survey (identify and hash), extract, store, and last the catalogue's commit."""
