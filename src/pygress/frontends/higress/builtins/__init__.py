"""The built-in plugins of Higress, as policies of the routes that their rules cover."""
