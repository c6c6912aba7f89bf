"""Higress's WasmPlugin."""
