"""Problems that have no optimum, or no multipliers, and the evidence for that."""
