"""Reads that several operations share, which need both the store and the rules."""
