"""The one way in for data files: `read_data` gives a `DataTable`, or givens by name."""

from svmsym.data.encoding import NOMINALS, Encoding
from svmsym.data.reading import read_data
from svmsym.data.scaling import SCALINGS, Scaling
from svmsym.data.table import DataTable

__all__ = ["NOMINALS", "SCALINGS", "DataTable", "Encoding", "Scaling", "read_data"]
