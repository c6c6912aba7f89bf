"""Higress's own resources."""
