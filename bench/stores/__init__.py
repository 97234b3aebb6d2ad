"""Stores of up to a million turns, made in minutes from a few thousand that were really indexed."""
