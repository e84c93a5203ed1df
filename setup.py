from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["flarerf*"]), "flarerf.data"],
    package_dir={"flarerf.data": "data"},
)
