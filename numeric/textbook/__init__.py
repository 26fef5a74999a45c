"""The methods as textbooks give them, in plain NumPy and one readable step at a time."""
