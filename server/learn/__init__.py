"""Learning from the user's conversations, with the help of a model."""
