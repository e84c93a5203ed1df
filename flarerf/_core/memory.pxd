"""Working memory. An arena is a list of numpy arrays, so a failed allocation raises MemoryError."""
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer

cdef enum:
    CACHE_LINE = 64
    OVERRUN_BYTES = 512  # vector code may read and write this far past the end of any block


cdef inline void* address_of(object array) except? NULL:
    """The memory of a C-contiguous array that the caller keeps alive; NULL for None."""
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void* address = view.buf
    PyBuffer_Release(&view)
    return address


cdef inline void* take(list arena, Py_ssize_t count, Py_ssize_t item_size) except NULL:
    """A zeroed block. Pages that are never written cost no memory, so worst cases can be asked for."""
    import numpy
    block = numpy.zeros(count * item_size + OVERRUN_BYTES + CACHE_LINE, "uint8")
    arena.append(block)
    cdef char* start = <char*>address_of(block)
    return start + (0 - <size_t>start) % CACHE_LINE
