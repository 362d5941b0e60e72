"""From a file as someone saved it to a table of numbers, or to a message that says why not."""
