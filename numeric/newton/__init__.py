"""Second-order methods on dense matrices: interior-point steps, and what finishes them."""
