"""Statistics on top of a fit. They use only the back end's primitives and NumPy."""
