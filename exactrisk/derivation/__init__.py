"""Worked solutions as data, for the writers to lay out."""
