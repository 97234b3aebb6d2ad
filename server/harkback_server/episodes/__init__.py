"""Episodes: runs of turns on one topic."""
