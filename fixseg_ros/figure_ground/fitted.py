"""The layout's constants that `training/fit_ownership.py` fits."""

from dataclasses import dataclass

from fixseg_ros.figure_ground.hierarchy import Merging


@dataclass(frozen=True)
class Fitted:
    """ρ, α, φ and d are as in Maire (2010)."""

    rho: float = 0.1
    alpha: float = 1.0
    phi: float = 0.1  # rad
    reach: float = 3.0  # d, cells
    sharpness: float = 1.0  # the power of an edge's strength in its ordering link
    merging: Merging = Merging(0.1, 0.2, 0.0, 0.0, 0.1, 0.0, 0.0)
    default_level: float = 0.25  # the separation that level 0.5 stands for


FITTED = Fitted()
