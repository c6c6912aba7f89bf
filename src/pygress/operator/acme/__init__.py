"""Obtains and renews certificates. Imported only with --acme-email."""
