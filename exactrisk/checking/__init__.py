"""Judging typed answers: verdicts that are proved, and hints that are computed."""
