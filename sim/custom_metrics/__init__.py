"""The `metrics` section: numbers that users define."""
