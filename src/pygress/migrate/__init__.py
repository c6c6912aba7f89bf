"""Tools for a cutover: the report of `check`, and `compare`."""
