"""Making everything that moved searchable. Only `indexing` loads torch."""
