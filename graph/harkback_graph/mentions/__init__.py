"""Finds the mentions and relations of one turn, knowing nothing of the user's other turns."""
