"""GEP and SP-GEP, with and without ADFs, after Lu, Zhou, Tao and Wang (GECCO 2019)."""

from eqscout.search.gep.settings import GEP

__all__ = ["GEP"]
