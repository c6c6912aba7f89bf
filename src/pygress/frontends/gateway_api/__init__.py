"""From the Gateway API's objects to the model, and to their status."""
