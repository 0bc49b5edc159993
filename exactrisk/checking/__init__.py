"""Claims, verdicts and hints."""
