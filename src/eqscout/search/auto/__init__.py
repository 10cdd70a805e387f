"""The default engine: read-outs and growth over one pool of findings."""

from eqscout.search.auto.settings import Auto

__all__ = ["Auto"]
