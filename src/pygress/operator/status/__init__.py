"""What pygress writes back to a cluster: the status of Ingresses and of Gateway API objects, and Events."""
