"""Builds the one Cython core once for each vector path. The rest is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# A fused multiply-add rounds once where R rounds twice, so the compiler may not make any.
FLAGS = ["-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv", "-Wno-psabi"]
SYMBOLS = ["-g", "-fno-omit-frame-pointer"] if os.environ.get("FLARERF_SYMBOLS") else ["-g0"]
AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"]
PATHS = {"_forest": []}
if sysconfig.get_platform().endswith("x86_64"):
    PATHS["_forest_avx2"] = ["-DFLARERF_AVX2", *AVX2]
    PATHS["_forest_avx512"] = ["-DFLARERF_AVX512", "-mavx512f", "-mavx512bw", *AVX2]

extensions = [
    Extension(
        f"flarerf.{name}",
        [f"flarerf/{name}.pyx"],
        include_dirs=["flarerf/_core"],
        depends=[str(path) for path in Path("flarerf/_core").glob("*.h")],
        extra_compile_args=[*FLAGS, *SYMBOLS, *flags],
    )
    for name, flags in PATHS.items()
]
extensions += [
    Extension(f"flarerf.r.{path.stem}", [str(path)], extra_compile_args=[*FLAGS, *SYMBOLS])
    for path in Path("flarerf/r").glob("*.pyx")
]

setup(
    packages=[*find_packages(include=["flarerf*"]), "flarerf.data"],
    package_dir={"flarerf.data": "data"},
    ext_modules=cythonize(extensions, build_dir="build", compiler_directives={"cdivision": True}),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
