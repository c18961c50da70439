"""What users write, and how it is checked: YAML, units, kinds, errors, warnings and limits."""
