"""Threads and child processes, arranged so that nothing holds up a live call."""
