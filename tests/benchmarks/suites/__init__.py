"""One suite a file. Each lists its parts in `PARTS`."""
