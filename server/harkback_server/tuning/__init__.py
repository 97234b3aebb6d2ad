"""Fitting the ranker and the decay to questions whose answers are known."""
