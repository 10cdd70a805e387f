"""Searching with the units of the columns. Only `notation` uses Pint."""
