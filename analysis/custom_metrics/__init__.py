"""What a report says of the metrics that a scenario defines."""
