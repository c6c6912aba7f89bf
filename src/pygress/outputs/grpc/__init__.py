"""Resources for gRPC clients that speak xDS."""
