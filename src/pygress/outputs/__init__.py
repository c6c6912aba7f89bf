"""From the model to configuration for a data plane."""
