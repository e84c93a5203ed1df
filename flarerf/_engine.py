"""Picks the build of the core for this processor. All builds give identical bits."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from flarerf import _forest
from flarerf.errors import FlarerfError

_MODULES = {"portable": "flarerf._forest", "avx2": "flarerf._forest_avx2", "avx512": "flarerf._forest_avx512"}

AVAILABLE_PATHS = [path for path in _forest.runnable_paths() if find_spec(_MODULES[path])]
VECTOR_PATH = os.environ.get("FLARERF_SIMD", "").lower() or AVAILABLE_PATHS[-1]
if VECTOR_PATH not in AVAILABLE_PATHS:
    raise FlarerfError(f"FLARERF_SIMD is {VECTOR_PATH!r}, but this machine runs {', '.join(AVAILABLE_PATHS)}")

if TYPE_CHECKING:
    core = _forest
else:
    core = import_module(_MODULES[VECTOR_PATH])
