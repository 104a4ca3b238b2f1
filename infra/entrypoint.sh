#!/bin/sh
# Numba reads its cache only from a folder that it may write to, and the image is read-only.
set -e
mkdir -p "$NUMBA_CACHE_DIR"
cp -R "$(dirname "$0")/numba/." "$NUMBA_CACHE_DIR"
exec "$@"
