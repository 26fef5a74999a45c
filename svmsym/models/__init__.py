"""One fit and one fitted model, behind `solve`, `train`, `tune`, the estimators and the pictures.

`model` and the modules that it imports load no algebra, no solver and no scikit-learn, so that a
saved model predicts at once.
"""
