"""One fit and one fitted model, behind `solve`, `train`, `tune`, the estimators and the pictures.

A *machine* is one real function of a new point, such as ⟨w, x⟩ + b. A model has one, or one for
each class, pair of classes or output, and its rule turns their values into a prediction.

`model` and the modules that it imports load no algebra, no solver and no scikit-learn, so that a
saved model predicts at once.
"""
