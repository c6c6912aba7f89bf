"""A user's file as text."""

import json


def decode_text(data: bytes) -> str:
    """UTF-8, -16 or -32, told apart as JSON and YAML both prescribe. Raises `UnicodeDecodeError`."""
    return data.decode(json.detect_encoding(data))
