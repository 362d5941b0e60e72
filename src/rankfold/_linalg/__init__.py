"""The matrix functions."""
