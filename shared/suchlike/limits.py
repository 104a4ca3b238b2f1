"""What a cloud function can carry. It stands alone, since the client should import little."""

FUNCTION_BYTES = 4_000_000
"""In base64, with its headers, this stays under the 6 MB of AWS Lambda."""
