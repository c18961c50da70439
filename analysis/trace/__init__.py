"""What a report says of a trace of packets."""
