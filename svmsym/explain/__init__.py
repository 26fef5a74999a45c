"""The steps of a derivation: their formulas, their prose and their checks."""
