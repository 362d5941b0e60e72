"""Model files and pickles."""
