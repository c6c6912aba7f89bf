"""From objects to the model. Pure functions that read other objects through a `Lookup`."""
