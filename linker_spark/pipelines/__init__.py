"""One module for each job. The command and the Python function both call it."""
