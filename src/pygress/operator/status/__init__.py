"""What pygress writes back to a cluster: the addresses in an Ingress's status, and Events."""
