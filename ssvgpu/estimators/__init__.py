"""The estimators, by the name that ``method=`` takes."""

from ssvgpu.estimators.base import DimensionEstimator
from ssvgpu.estimators.classical.base import LocalEstimator
from ssvgpu.estimators.classical.cd import CD
from ssvgpu.estimators.classical.danco import DANCo
from ssvgpu.estimators.classical.dd import DD
from ssvgpu.estimators.classical.ess import ESS
from ssvgpu.estimators.classical.gcd import GCD
from ssvgpu.estimators.classical.gride import GRIDE
from ssvgpu.estimators.classical.lpca import LocalPCA
from ssvgpu.estimators.classical.mada import MADA
from ssvgpu.estimators.classical.mind_ml import MiNDML
from ssvgpu.estimators.classical.mle import MLE
from ssvgpu.estimators.classical.mom import MOM
from ssvgpu.estimators.classical.tle import TLE
from ssvgpu.estimators.classical.twonn import TwoNN
from ssvgpu.estimators.multiscale import MultiscaleSSV
from ssvgpu.estimators.ssv1 import SSV1
from ssvgpu.estimators.ssv2 import SSV2

__all__ = [
    "CD",
    "DD",
    "ESS",
    "GCD",
    "GRIDE",
    "LOCAL_METHODS",
    "MADA",
    "METHODS",
    "MLE",
    "MOM",
    "SSV1",
    "SSV2",
    "TLE",
    "DANCo",
    "DimensionEstimator",
    "LocalPCA",
    "MiNDML",
    "MultiscaleSSV",
    "TwoNN",
]

_CLASSES: list[type[DimensionEstimator]] = [
    MultiscaleSSV,
    SSV1,
    SSV2,
    MLE,
    TwoNN,
    GRIDE,
    TLE,
    MOM,
    MADA,
    MiNDML,
    DANCo,
    ESS,
    DD,
    LocalPCA,
    CD,
    GCD,
]

METHODS = {"auto": _CLASSES[0]} | {cls.method: cls for cls in _CLASSES}
LOCAL_METHODS = {name: cls for name, cls in METHODS.items() if issubclass(cls, LocalEstimator)}
