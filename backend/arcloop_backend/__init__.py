"""The HTTP backend: predictions, webhooks and the dashboard."""
