"""Counts requests for the rate limits, alone or through Redis."""
