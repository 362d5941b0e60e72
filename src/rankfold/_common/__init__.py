"""The ground floor: checks, conventions and errors that every other floor uses."""
