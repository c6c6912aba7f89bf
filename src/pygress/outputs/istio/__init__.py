"""The model as configuration for a stock Istio gateway."""
