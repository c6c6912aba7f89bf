"""Traffic metrics: Envoy counts requests, and these modules show its figures under our names."""
