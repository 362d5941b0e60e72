"""Handing a table to the back end's planner, and running the passes that it asks for."""
