"""Watching a thread's work: letting Python interrupt it, and timing its stages on request."""
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from flarerf._core.vector cimport bit_length

cdef enum Stage:
    SORT
    BAG
    SEARCH
    PARTITION
    TALLY
    IMPORTANCE
    STAGES

cdef enum Measure:  # the first STAGES measures are nanoseconds
    NODES = 6
    GAPS
    MEASURES

cdef enum:
    SIZE_BANDS = 32
    CELLS_PER_PULSE = 1 << 23  # some tens of milliseconds

cdef struct Watch:
    int64_t cells      # table cells handled since Python last had its turn
    PyObject* pulse    # NULL, or called on that turn; it may raise to stop the work
    int64_t* profile   # SIZE_BANDS x MEASURES, or NULL. Band b: nodes of 2^(b-1) to 2^b - 1 rows; 0: no node
    int64_t* band      # the row of `profile` in use
    int64_t lap_start


cdef inline int give_python_a_turn(Watch* watch) except -1 with gil:
    watch.cells = 0
    PyErr_CheckSignals()
    if watch.pulse != NULL:
        (<object>watch.pulse)()
    return 0


cdef inline int note_work(Watch* watch, int64_t cells) except -1 nogil:
    watch.cells += cells
    if watch.cells > CELLS_PER_PULSE:
        give_python_a_turn(watch)
    return 0


cdef inline int64_t nanoseconds() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec * <int64_t>1000000000 + now.tv_nsec


cdef inline void start_laps(Watch* watch) noexcept nogil:
    if watch.profile != NULL:
        watch.band = watch.profile
        watch.lap_start = nanoseconds()


cdef inline void lap(Watch* watch, Stage stage) noexcept nogil:
    """Charge the time since the last lap to `stage`."""
    cdef int64_t now
    if watch.profile != NULL:
        now = nanoseconds()
        watch.band[<int>stage] += now - watch.lap_start
        watch.lap_start = now


cdef inline void enter_node(Watch* watch, Py_ssize_t size, int mtry) noexcept nogil:
    if watch.profile != NULL:
        watch.band = watch.profile + bit_length(size) * <int>MEASURES
        watch.band[<int>NODES] += 1
        watch.band[<int>GAPS] += (size - 1) * mtry


cdef inline void leave_nodes(Watch* watch) noexcept nogil:
    watch.band = watch.profile
