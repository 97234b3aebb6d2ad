"""Recall for a call in progress, from transcripts that are still forming."""
