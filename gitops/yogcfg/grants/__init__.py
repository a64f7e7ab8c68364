"""Roles, their grants and their tools' descriptions, as a workspace stores them."""
