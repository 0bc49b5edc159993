"""Signs, balls, roots and integrals. Nothing here knows of probability."""
