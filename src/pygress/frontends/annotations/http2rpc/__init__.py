"""Readers of an Http2Rpc's spec. Each raises `Malformed` for the first thing that is wrong."""
