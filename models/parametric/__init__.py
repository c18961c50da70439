"""Models that are vectors of parameters, and the ways in which such vectors are packed and mixed."""
