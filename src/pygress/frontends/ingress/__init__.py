"""The front end for Ingresses."""
