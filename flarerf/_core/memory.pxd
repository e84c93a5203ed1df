"""Working memory, and checked access to Python's arrays.

An arena is a list that keeps numpy arrays alive, so a failed allocation raises MemoryError. A block has no
hidden padding: code that reads or writes whole vectors past its last item must ask for that room.
"""
from libc.stdint cimport int32_t, int64_t, uint8_t

from flarerf._core.vector cimport poison

cdef enum:
    CACHE_LINE = 64
    # numpy hands smaller blocks out again without freeing them, and so would leave them poisoned.
    SMALLEST_BLOCK = 1024


cdef inline void* allocate(list arena, Py_ssize_t count, Py_ssize_t item_size) except NULL:
    """A zeroed, aligned block. Pages that are never written cost no memory, so worst cases can be asked for."""
    import numpy
    cdef Py_ssize_t size = count * item_size
    block = numpy.zeros(max(size + CACHE_LINE, <Py_ssize_t>SMALLEST_BLOCK), numpy.uint8)
    arena.append(block)
    cdef uint8_t[::1] view = block
    cdef Py_ssize_t start = (0 - <size_t>&view[0]) % CACHE_LINE
    poison(&view[0], start)
    poison(&view[0] + start + size, view.shape[0] - start - size)
    return &view[0] + start


cdef inline int require_length(Py_ssize_t length, Py_ssize_t needed) except -1:
    if length != needed:
        raise ValueError(f"the core was given an array of {length} items where it needs {needed}")
    return 0


cdef inline object flat(object array):
    """A one-dimensional view. Unlike numpy's reshape, it never falls back on a copy."""
    if array is not None and not array.flags.c_contiguous:
        raise ValueError("the core was given an array that is not C-contiguous")
    return None if array is None else array.reshape(-1)


# Each of these checks an array's type and size, and gives its first item, or NULL for None.
# The caller keeps the array alive, and writes only to those that it made for the purpose.

cdef inline double* doubles_of(object array, Py_ssize_t count) except? NULL:
    cdef const double[::1] view = flat(array)
    if view is None or count == 0:
        return NULL
    require_length(view.shape[0], count)
    return <double*>&view[0]


cdef inline int32_t* int32s_of(object array, Py_ssize_t count) except? NULL:
    cdef const int32_t[::1] view = flat(array)
    if view is None or count == 0:
        return NULL
    require_length(view.shape[0], count)
    return <int32_t*>&view[0]


cdef inline int64_t* int64s_of(object array, Py_ssize_t count) except? NULL:
    cdef const int64_t[::1] view = flat(array)
    if view is None or count == 0:
        return NULL
    require_length(view.shape[0], count)
    return <int64_t*>&view[0]
