"""nginx snippets. They are parsed and followed symbolically, never run: each way through becomes a route."""
