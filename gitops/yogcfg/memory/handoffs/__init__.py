"""Handoffs: immutable notes from one agent to the next, bound to the files behind them."""
