"""The stages from objects to the model, and from the model to resources."""
