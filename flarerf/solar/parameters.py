"""The 13 magnetic parameters that Bobra & Couvidat (2015) ranked highest, in their order,
and the keywords that date and grade a record of them.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Parameter:
    """One JSOC keyword. `unit` is the unit in which JSOC serves it and the authors' table holds it."""

    name: str
    meaning: str
    unit: str
    series: Literal["sharp", "lorentz"] = "sharp"
    signed: bool = False  # served with a sign; Liu et al. use its absolute value


PARAMETERS = (
    Parameter("TOTUSJH", "Total unsigned current helicity", "G²/m"),
    Parameter("TOTBSQ", "Total magnitude of the Lorentz force", "G²", "lorentz"),
    Parameter("TOTPOT", "Total photospheric magnetic free energy density", "erg/cm"),
    Parameter("TOTUSJZ", "Total unsigned vertical current", "A"),
    Parameter("ABSNJZH", "Absolute value of the net current helicity", "G²/m"),
    Parameter("SAVNCPP", "Sum of the modulus of the net current per polarity", "A"),
    Parameter("USFLUX", "Total unsigned flux", "Mx"),
    Parameter("AREA_ACR", "Area of strong-field pixels", "micro-hemispheres"),
    Parameter("TOTFZ", "Sum of the vertical Lorentz force", "10²⁰ dyne", "lorentz", signed=True),
    Parameter("MEANPOT", "Mean photospheric magnetic free energy", "erg/cm³"),
    Parameter("R_VALUE", "Flux near the polarity inversion line", "log₁₀ Mx"),
    Parameter("EPSZ", "Sum of the normalised vertical Lorentz force", "ratio", "lorentz", signed=True),
    Parameter("SHRGT45", "Share of the area with shear above 45°", "percent"),
)

NAMES = tuple(parameter.name for parameter in PARAMETERS)
SHARP_NAMES = tuple(parameter.name for parameter in PARAMETERS if parameter.series == "sharp")
LORENTZ_NAMES = tuple(parameter.name for parameter in PARAMETERS if parameter.series == "lorentz")
SIGNED_NAMES = tuple(parameter.name for parameter in PARAMETERS if parameter.signed)

T_REC_FORMAT = "%Y.%m.%d_%H:%M:%S_TAI"
QUALITY_LIMIT = 65_536


def parse_quality(text: str) -> int:
    """QUALITY as an unsigned number. Read as signed, 0x80000000 (no data) would pass for good."""
    return int(text.removesuffix(".0"), 16 if text.lower().startswith("0x") else 10) & 0xFFFF_FFFF
