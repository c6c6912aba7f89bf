"""A host and a port as one text."""


def host_port(host: str, port: int | str) -> str:
    """As a URL spells them: an IPv6 address goes in brackets."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
