"""Linear and quadratic programs in rationals, or to many digits."""
