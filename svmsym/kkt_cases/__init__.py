"""Problems without indices: exact KKT case analysis, sensitivity, and the duality gap."""
