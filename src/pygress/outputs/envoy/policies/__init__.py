"""How each policy of the model is spelt for Envoy. `routes` holds the list."""
