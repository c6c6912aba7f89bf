"""Gets the outputs to the proxies, and their answers back."""
