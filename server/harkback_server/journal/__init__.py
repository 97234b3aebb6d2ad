"""The one truth: everything that users gave, and the output of the models beside it."""
