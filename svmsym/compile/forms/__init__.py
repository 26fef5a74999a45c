"""The shapes in which a derived dual reaches a solver. `form` has their protocol."""
