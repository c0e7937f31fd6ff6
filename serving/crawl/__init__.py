"""The API's side of the crawler: giving orders, and reading the frontier."""
