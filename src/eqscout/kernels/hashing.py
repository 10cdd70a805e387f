"""Fingerprints: 64-bit hashes, built up one symbol at a time."""

import numpy as np

from eqscout.kernels.jit import subroutine

MIXER = 0x5851F42D4C957F2D


@subroutine
def mix(fingerprint: int, symbol: int) -> int:
    """The product is unsigned, because the compiler may assume that a signed one does not overflow."""
    product = np.uint64(fingerprint ^ symbol) * np.uint64(MIXER)
    return int(np.int64(product ^ product >> np.uint64(29)))
