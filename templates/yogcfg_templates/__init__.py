"""Data that ships with yogcfg: starters, policies, engines, JSON Schemas, hooks, the report."""

from pathlib import Path

ROOT = Path(__file__).parent
