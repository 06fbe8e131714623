"""Published collections of manifolds, under their published names."""

from typing import Any

from ssvgpu.datasets import manifolds, shapes
from ssvgpu.datasets.base import Dataset, Generator

# Each entry is a generator, its dimension, and its number of columns. Where the papers reach that
# number by repeating or padding columns, a rotation gives the same geometry up to scale.
_CAMPADELLI: dict[str, tuple[Generator, int, int]] = {
    "M1": (shapes.sphere, 10, 11),
    "M2": (manifolds.parallelepiped, 3, 5),
    "M3": (manifolds.pinched, 4, 6),
    "M4": (manifolds.linked_discs, 4, 8),
    "M5a": (manifolds.coil, 1, 3),
    "M5b": (manifolds.helicoid, 2, 3),
    "M6": (manifolds.linked_discs, 6, 36),
    "M7": (manifolds.swiss_roll, 2, 3),
    "M8": (manifolds.linked_discs, 12, 72),
    "M9": (shapes.cube, 20, 20),
    "M10a": (shapes.cube_surface, 10, 11),
    "M10b": (shapes.cube_surface, 17, 18),
    "M10c": (shapes.cube_surface, 24, 25),
    "M10d": (shapes.cube_surface, 70, 71),
    "M11": (manifolds.moebius, 2, 3),
    "M12": (shapes.gaussian, 20, 20),
    "M13a": (manifolds.s_curve, 2, 3),
    "M13b": (manifolds.spring, 1, 13),
    "Mbeta": (manifolds.beta_curves, 10, 40),
    "Mn1": (manifolds.warped_cube, 18, 72),
    "Mn2": (manifolds.warped_cube, 24, 96),
    "Mp1": (manifolds.lifted_paraboloid, 3, 12),
    "Mp2": (manifolds.lifted_paraboloid, 6, 21),
    "Mp3": (manifolds.lifted_paraboloid, 9, 30),
}
_WISSEL = {
    "GCD0": (manifolds.sinusoid, 1, 3),
    "GCD2": _CAMPADELLI["M2"],
    "GCD3": _CAMPADELLI["M3"],
    "GCD4": _CAMPADELLI["M4"],
    "GCD5": _CAMPADELLI["M5b"],
    "GCD6": _CAMPADELLI["M6"],
    "GCD7": _CAMPADELLI["M7"],
    "GCD8": _CAMPADELLI["M8"],
    "GCD11": _CAMPADELLI["M11"],
    "GCD13": (manifolds.harmonic_curve, 1, 20),
}


def standard_manifolds(n: int = 2500, **options: Any) -> dict[str, Dataset]:
    """The 24 benchmark manifolds after Campadelli et al. (2015), from ``"M1"`` to ``"Mp3"``.

    The options are any generator's: ``ambient``, ``noise``, ``device`` and ``random_state``.
    """
    return _draw(_CAMPADELLI, n, options)


def curved_manifolds(n: int = 10_000, **options: Any) -> dict[str, Dataset]:
    """The ten manifolds of Wissel (2017, table 3.20), from ``"GCD0"`` to ``"GCD13"``.

    The options are any generator's: ``ambient``, ``noise``, ``device`` and ``random_state``.
    """
    return _draw(_WISSEL, n, options)


def _draw(
    suite: dict[str, tuple[Generator, int, int]], n: int, options: dict[str, Any]
) -> dict[str, Dataset]:
    return {
        name: generate(n, dimension, **{"ambient": ambient, **options})
        for name, (generate, dimension, ambient) in suite.items()
    }
