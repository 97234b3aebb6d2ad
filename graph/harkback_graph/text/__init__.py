"""Words, how common they are and how they sound. Nothing here needs a model."""
