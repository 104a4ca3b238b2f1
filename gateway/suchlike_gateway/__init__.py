"""The gateway: catalogue, ingest, query planning, fusion, HTTP API and command line."""
