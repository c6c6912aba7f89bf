"""Annotations: each is declared once, in a family, and read by `reader`."""
