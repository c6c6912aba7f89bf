"""Proxies of its own for each Gateway: their objects in the cluster, and how they prove whose they are."""
