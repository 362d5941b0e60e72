"""The fallback's PCA: the simplest exact route for each kind of table, with no cost model.

Its files mirror `cpp/src/solvers/pca/`, whose comments give the mathematics. Twin tests hold the
two to the same values, warnings and refusals.
"""
