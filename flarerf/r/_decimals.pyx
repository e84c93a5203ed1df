# cython: language_level=3, boundscheck=False, wraparound=False
"""Numbers read from text as R reads them, which is not always to the nearest double."""
from libc.math cimport INFINITY, NAN, ldexp
from libc.stdint cimport INT32_MAX, int64_t, uint8_t, uint64_t

from flarerf.r.extended cimport Extended, add, divide, from_integer, multiply, to_double

cdef extern from "<strings.h>":
    int strncasecmp(const char*, const char*, size_t) noexcept nogil

cdef enum:
    TABULATED_POWERS = 64
    LARGEST_EXPONENT = 9999  # Any larger one gives zero or infinity too.

# Each type can hold the cells of those before it.
cpdef enum CellType:
    BLANK
    INTEGER
    DOUBLE
    TEXT

cdef struct Cursor:
    const char* at
    const char* end

cdef Extended TEN = from_integer(10)
cdef Extended POWERS[TABULATED_POWERS]
POWERS = [power_by_squaring(exponent) for exponent in range(TABULATED_POWERS)]


def read_numbers(const uint8_t[::1] text, const int64_t[::1] offsets, char decimal_mark, double[::1] out):
    """Fill `out` from the cells `text[offsets[i]:offsets[i + 1]]`, and return R's type for all of them.

    A blank cell is NaN. The reading stops at the first cell that is not a number.
    """
    cdef const char* start = <const char*>&text[0]
    cdef Py_ssize_t i
    cdef CellType widest = BLANK
    with nogil:
        for i in range(out.shape[0]):
            widest = max(widest, read_cell(Cursor(start + offsets[i], start + offsets[i + 1]), decimal_mark, &out[i]))
            if widest == TEXT:
                break
    return widest


cdef CellType read_cell(Cursor cell, char decimal_mark, double* out) noexcept nogil:
    out[0] = NAN
    skip_spaces(&cell)
    if cell.at == cell.end:
        return BLANK
    cdef int sign = take_sign(&cell)
    cdef Cursor digits = cell
    if take_word(&cell, b"nan", 3):
        if digits.at[0] == c'N' and digits.at[1] == c'A':  # R takes this for NA followed by a letter.
            return TEXT
    elif take_word(&cell, b"infinity", 8) or take_word(&cell, b"inf", 3):
        out[0] = INFINITY
    elif take_word(&cell, b"0x", 2):
        if not take_hexadecimal(&cell, out):
            return TEXT
    elif not take_decimal(&cell, decimal_mark, out):
        return TEXT
    while digits.at < digits.end and is_digit(digits.at[0]):
        digits.at += 1
    cdef bint integer = digits.at == digits.end and out[0] <= INT32_MAX
    out[0] *= sign
    skip_spaces(&cell)
    return INTEGER if integer else DOUBLE if cell.at == cell.end else TEXT


cdef inline bint take_decimal(Cursor* cell, char decimal_mark, double* out) noexcept nogil:
    cdef uint64_t integer = 0
    cdef Extended value = from_integer(0)
    cdef int64_t digits = 0, exponent = 0
    cdef bint in_fraction = False
    while cell.at < cell.end:
        if is_digit(cell.at[0]):
            # The first 19 digits fit in 64 bits, so R's running value is exact up to there.
            if digits < 19:
                integer = 10 * integer + (cell.at[0] - c'0')
            else:
                value = from_integer(integer) if digits == 19 else value
                value = add(multiply(value, TEN), from_integer(cell.at[0] - c'0'))
            digits += 1
            exponent -= in_fraction
        elif cell.at[0] == decimal_mark and not in_fraction:
            in_fraction = True
        else:
            break
        cell.at += 1
    if digits <= 19:
        value = from_integer(integer)
    if take_word(cell, b"e", 1) and not take_exponent(cell, &exponent):
        return False
    if exponent + digits < -300:
        # Near the smallest doubles, R first divides by ten once for each digit.
        for _ in range(digits):
            value = divide(value, TEN)
        exponent += digits
    if exponent < -307:
        out[0] = to_double(multiply(value, power_by_squaring(exponent)))
    elif exponent < 0:
        out[0] = to_double(divide(value, power_of_ten(-exponent)))
    else:
        out[0] = to_double(multiply(value, power_of_ten(exponent)))
    return digits > 0


cdef bint take_hexadecimal(Cursor* cell, double* out) noexcept nogil:
    cdef Extended value = from_integer(0)
    cdef int64_t digits = 0, exponent = 0
    cdef int letter
    cdef bint in_fraction = False
    while cell.at < cell.end:
        letter = (cell.at[0] | 32) - c'a'
        if is_digit(cell.at[0]) or 0 <= letter < 6:
            value.exponent += 4
            value = add(value, from_integer(cell.at[0] - c'0' if is_digit(cell.at[0]) else 10 + letter))
            digits += 1
            exponent -= 4 * in_fraction
        elif cell.at[0] == c'.' and not in_fraction:
            in_fraction = True
        else:
            break
        cell.at += 1
    if take_word(cell, b"p", 1) and not take_exponent(cell, &exponent):
        return False
    out[0] = ldexp(to_double(value), exponent)
    return digits > 0


cdef inline bint take_exponent(Cursor* cell, int64_t* exponent) noexcept nogil:
    """Add it to `exponent`, and say whether it had any digits."""
    cdef int sign = take_sign(cell), size = 0
    cdef const char* first = cell.at
    while cell.at < cell.end and is_digit(cell.at[0]):
        size = min(10 * size + (cell.at[0] - c'0'), LARGEST_EXPONENT)
        cell.at += 1
    exponent[0] += sign * size
    return cell.at > first


cdef inline int take_sign(Cursor* cell) noexcept nogil:
    if take_word(cell, b"-", 1):
        return -1
    take_word(cell, b"+", 1)
    return 1


cdef inline bint take_word(Cursor* cell, const char* word, int length) noexcept nogil:
    """Step over `word`, in either letter case, if it comes next."""
    if cell.end - cell.at < length or (cell.at[0] | 32) != word[0] or strncasecmp(cell.at, word, length):
        return False
    cell.at += length
    return True


cdef inline bint is_digit(char letter) noexcept nogil:
    return c'0' <= letter <= c'9'


cdef inline void skip_spaces(Cursor* cell) noexcept nogil:
    while cell.at < cell.end and (cell.at[0] == c' ' or c'\t' <= cell.at[0] <= c'\r'):
        cell.at += 1


cdef inline Extended power_of_ten(int64_t exponent) noexcept nogil:
    return POWERS[exponent] if exponent < TABULATED_POWERS else power_by_squaring(exponent)


cdef Extended power_by_squaring(int64_t exponent) noexcept nogil:
    cdef Extended power = from_integer(1), square = TEN
    cdef int64_t bits = -exponent if exponent < 0 else exponent
    while bits:
        if bits & 1:
            power = divide(power, square) if exponent < 0 else multiply(power, square)
        square, bits = multiply(square, square), bits >> 1
    return power
