"""Judge one call by its arguments, and log it. The gate loads this at each call, so it is light."""
