"""Solvers for a quadratic through the data, plus a separable convex term, under linear rows.

`program` states the problem, and `solver` chooses the method. The modules share these words:

| word | meaning |
|---|---|
| slope, bend | the first and the second derivative of a term |
| ease | the reciprocal of a curvature |
| rate | the derivative of a proximal map in one variable |
| kink | a penalty such as λ·abs(u), which is not smooth where the weight u is 0 |
| image | a vector's coefficients times the kernel matrix; with no kernel, the vector itself |
| channel | one of several weight vectors on the same data, such as that of a class |
"""
