"""Distilled facts: how they are drawn from turns, and which of them hold now."""
