"""What a data file may ask for. Each limit lies above real use, and docs/limits.md lists them."""

MAX_BYTES = 2**29
"""The size of a file once it is decompressed."""

MAX_INDEX = 2**25
"""The greatest feature index. A weight vector of this length takes 256 MiB."""

MAX_CELLS = 2**26
"""The cells of a table that is held cell by cell, before and after encoding."""

MAX_CATEGORIES = 1000
"""The categories of a nominal column that nobody declared."""

MAX_EXACT_CELLS = 10**6
"""The cells of a table that is given in fractions."""

MAX_EXACT_JSON = 10**6
"""The characters of a JSON file whose decimals are kept as fractions."""

MAX_DIGITS = 400
"""The length of an exact number, and the size of its exponent."""

MAX_DEPTH = 16
"""The nesting of JSON."""
