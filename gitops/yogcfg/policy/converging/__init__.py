"""The stages of a convergence, which all write to one draft."""
