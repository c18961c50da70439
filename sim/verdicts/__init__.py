"""Judgements that take many runs."""
