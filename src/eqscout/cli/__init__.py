"""The `eqscout` command. Its modules import the numerical libraries only once a command runs."""

from eqscout.cli.app import main

__all__ = ["main"]
