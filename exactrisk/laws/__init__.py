"""Distributions and class measures: the mass of a region."""
