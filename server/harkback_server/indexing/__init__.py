"""Brings the models, the stores and everything derived up to date with the journal."""
