"""The controller's ConfigMap, in ingress-nginx's format."""
