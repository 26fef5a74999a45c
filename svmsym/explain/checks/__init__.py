"""Whether each pass did what it claims, found by another road than the pass took.

The passes work on the normal form. These checks work on the printed trees, written out at small
sizes: `sampling` tests identities at random points, and `proving` has sympy prove inequalities.
"""
