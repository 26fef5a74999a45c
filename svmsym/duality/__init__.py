"""The passes from a primal problem to its dual, by general rules."""
