"""The x87 80-bit numbers in which R adds sums and reads decimals, done in integers for any processor.

Every operation rounds its exact result to 64 significant bits, to nearest and with ties to even. The exponent
is unbounded, and infinities and NaN are left to the callers.
"""
from libc.math cimport ldexp
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

cdef extern from *:
    ctypedef unsigned long long uint128 "unsigned __int128"
    int leading_zeros "__builtin_clzll"(unsigned long long) noexcept nogil

# The value is significand * 2**exponent. The significand's top bit is set, unless the value is zero.
cdef struct Extended:
    uint64_t significand
    int exponent
    bint negative


cdef inline Extended from_integer(uint64_t integer, int exponent=0, bint negative=False) noexcept nogil:
    """integer * 2**exponent, exactly."""
    cdef int shift = leading_zeros(integer | 1)
    return Extended(integer << shift, exponent - shift, negative)


cdef inline Extended from_double(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, sizeof(bits))
    cdef int biased = (bits >> 52) & 0x7ff
    cdef uint64_t fraction = bits << 12 >> 12
    if biased == 0:
        return from_integer(fraction, -1074, bits >> 63)
    return Extended(fraction << 11 | <uint64_t>1 << 63, biased - 1086, bits >> 63)


cdef inline double to_double(Extended value) noexcept nogil:
    # A subnormal double keeps fewer than 53 bits. Rounding here leaves nothing for ldexp to round again.
    cdef int dropped = min(max(11, -1074 - value.exponent), 65)
    cdef uint128 shifted = <uint128>value.significand << 64 >> dropped
    cdef uint64_t kept = <uint64_t>(shifted >> 64)
    cdef double size = ldexp(<int64_t>(kept + rounds_up(kept, <uint64_t>shifted)), value.exponent + dropped)
    return -size if value.negative else size


cdef inline bint rounds_up(uint64_t kept, uint64_t dropped) noexcept nogil:
    """Whether the dropped bits are over a half, or are a half and the kept ones are odd."""
    return (dropped | (kept & 1)) > <uint64_t>1 << 63


cdef inline Extended rounded(uint128 wide, int exponent, bint negative) noexcept nogil:
    """wide * 2**exponent. If any bit below `wide` was lost, its lowest bit must be set to stand for them."""
    cdef uint64_t high = <uint64_t>(wide >> 64)
    if high == 0:
        return from_integer(<uint64_t>wide, exponent, negative and wide != 0)
    cdef int shift = leading_zeros(high)
    wide <<= shift
    high = <uint64_t>(wide >> 64)
    high += rounds_up(high, <uint64_t>wide)
    if high == 0:  # Rounding carried into a 65th bit.
        return Extended(<uint64_t>1 << 63, exponent + 65 - shift, negative)
    return Extended(high, exponent + 64 - shift, negative)


cdef inline Extended add(Extended a, Extended b) noexcept nogil:
    if b.significand == 0:
        return a
    if a.significand == 0:
        return b
    if b.exponent > a.exponent or (b.exponent == a.exponent and b.significand > a.significand):
        a, b = b, a
    # Both are placed one bit below the top, which leaves room for a carry.
    cdef int shift = min(a.exponent - b.exponent, 127)
    cdef uint128 unshifted = <uint128>b.significand << 63
    cdef uint128 smaller = unshifted >> shift
    if shift > 63:
        smaller |= (smaller << shift) != unshifted
    # This negates the smaller one if the signs differ, without a branch that random signs would mispredict.
    cdef uint128 flip = -<uint128>(a.negative != b.negative)
    return rounded((<uint128>a.significand << 63) + ((smaller ^ flip) - flip), a.exponent - 63, a.negative)


cdef inline Extended subtract(Extended a, Extended b) noexcept nogil:
    return add(a, Extended(b.significand, b.exponent, not b.negative))


cdef inline Extended multiply(Extended a, Extended b) noexcept nogil:
    return rounded(<uint128>a.significand * b.significand, a.exponent + b.exponent, a.negative != b.negative)


cdef inline Extended divide(Extended a, Extended b) noexcept nogil:
    """`b` must not be zero."""
    # This shift makes the quotient exactly 64 bits long.
    cdef int shift = 63 + (a.significand < b.significand)
    cdef uint128 dividend = <uint128>a.significand << shift
    cdef uint128 quotient = dividend // b.significand
    cdef uint128 twice_remainder = 2 * (dividend - quotient * b.significand)
    # Only the side of a half that the fraction lies on matters, so two bits stand for all of it.
    cdef uint128 fraction = (twice_remainder >= b.significand) + (twice_remainder > b.significand) + (
        twice_remainder != 0
    )
    return rounded(quotient << 2 | fraction, a.exponent - b.exponent - shift - 2, a.negative != b.negative)


cdef inline Extended square_root(Extended a) noexcept nogil:
    # This shift makes the exponent even and the root exactly 64 bits long.
    cdef int bit, shift = 64 - (a.exponent & 1)
    cdef uint128 square = <uint128>a.significand << shift, root = 0, trial
    for bit in reversed(range(64)):
        trial = root | <uint128>1 << bit
        if trial * trial <= square:
            root = trial
    return rounded(root + (square - root * root > root), (a.exponent - shift) // 2, False)
