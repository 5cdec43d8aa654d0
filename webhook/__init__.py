"""The web process: the webhook receiver, the API and the pages."""
