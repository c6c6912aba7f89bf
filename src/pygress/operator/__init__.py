"""What writes to a cluster, or is called by it."""
