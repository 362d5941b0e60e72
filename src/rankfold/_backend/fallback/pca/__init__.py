"""PCA and SVD on the back end's primitives, for data that the core cannot read in place."""
