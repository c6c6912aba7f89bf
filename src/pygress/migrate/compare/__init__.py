"""Sends the same requests to two gateways and finds where their answers differ."""
