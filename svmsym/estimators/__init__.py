"""scikit-learn's interface over `svmsym.models`."""
