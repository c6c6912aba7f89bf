"""The stages that keep Envoy's resources in step with the model."""
