"""A whole user as JSON Lines, to hand over or to move to another store."""
