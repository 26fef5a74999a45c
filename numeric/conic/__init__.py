"""Sparse conic programs, which Clarabel solves."""
