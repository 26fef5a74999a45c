"""`train`, `predict` and `tune` on data files, and their reports."""
