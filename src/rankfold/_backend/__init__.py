"""The numerical primitives: their protocol, and the back end that provides them."""
