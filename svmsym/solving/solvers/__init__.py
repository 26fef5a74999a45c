"""A file for each family of solvers. `svmsym.solving.routes` says when each is tried."""
