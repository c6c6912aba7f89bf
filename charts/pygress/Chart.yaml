apiVersion: v2
name: pygress
description: A gateway that runs ingress-nginx and Higress manifests on stock Envoy
type: application
version: 0.2.0
appVersion: 0.2.0
# The gateway runs Envoy as a native sidecar.
kubeVersion: ">=1.29.0-0"
keywords: [ingress, gateway, envoy]
