"""StackGP, after Haut, Banzhaf and Punch (GECCO 2022), sections 3.1.2 and 3.3."""

from eqscout.search.stackgp.settings import StackGP

__all__ = ["StackGP"]
