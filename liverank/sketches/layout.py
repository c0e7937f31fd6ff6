"""How the sketches are stored."""

RETENTION_MS = 30 * 86_400_000
