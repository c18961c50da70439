"""What a party brings of its own: a table of rows, or a trained model."""
