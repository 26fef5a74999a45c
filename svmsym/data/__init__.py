"""The one way in for data files: `read_data` gives a `DataTable`, or givens by name."""

from svmsym.data.encoding import Encoding
from svmsym.data.reading import read_data
from svmsym.data.table import DataTable

__all__ = ["DataTable", "Encoding", "read_data"]
