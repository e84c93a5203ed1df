"""Watching one thread's work: the interrupt check, and on request the time of each stage and the routes taken."""
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport PyObject
from libc.stdint cimport int64_t
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from flarerf._core.memory cimport int64s_of
from flarerf._core.vector cimport bit_length

# These are the columns of the profile. The stages come first, and are counted in nanoseconds.
cdef enum Measure:
    SORT
    BAG
    SEARCH
    PARTITION
    TALLY
    IMPORTANCE
    NODES
    CANDIDATES
    MEASURES

# A route is one of several ways to the same result. docs/architecture.md says when each is taken.
cdef enum Route:
    EXACT_SCAN
    ACROSS_COLUMNS
    ACROSS_EXACT
    TWO_VALUES
    HISTOGRAM
    BUCKETS
    SORTED
    MANY_CLASSES
    WIDE_COUNTS
    PRESORTED
    FACTOR
    CLOSE_CALL
    PER_ROW
    BLOCKED
    PARTITIONED
    PACKED
    ROUTES

cdef enum:
    SIZE_BANDS = 32             # Band b holds the nodes of 2^(b-1) to 2^b - 1 rows, and band 0 all other work.
    CELLS_PER_CHECK = 1 << 23   # This much work takes some tens of milliseconds.

cdef struct Profiler:
    int64_t cells        # The table cells that were handled since the last interrupt check.
    PyObject* on_check   # None, or a function to call at each check. It may raise to stop the work.
    int64_t* profile     # SIZE_BANDS rows of MEASURES, or NULL if no time is taken.
    int64_t* band        # The row of `profile` that is in use.
    int64_t lap_start
    int64_t* routes      # How often each route was taken, or NULL if they are not counted.
    int forced_route     # A test can name the route to take wherever it is valid. Otherwise this is -1.


cdef inline int make_profiler(Profiler* self, object on_check, object counters) except -1:
    """`counters` is a `flarerf.forest.counters.Counters`, or None."""
    self[0] = Profiler(0, <PyObject*>on_check, NULL, NULL, 0, NULL, -1)
    if counters is not None:
        self.profile = int64s_of(counters.bands, <int>SIZE_BANDS * <int>MEASURES)
        self.routes = int64s_of(counters.routes, ROUTES)
        self.forced_route = counters.forced_route
    return 0


cdef inline bint prefers(const Profiler* self, Route route, bint is_quickest) noexcept nogil:
    """Whether to take a route that is valid here."""
    return is_quickest if self.forced_route < 0 else self.forced_route == <int>route


cdef inline void count_route(Profiler* self, Route route) noexcept nogil:
    if self.routes != NULL:
        self.routes[<int>route] += 1


cdef inline int check_interrupt(Profiler* self) except -1 with gil:
    self.cells = 0
    PyErr_CheckSignals()
    if <object>self.on_check is not None:
        (<object>self.on_check)()
    return 0


cdef inline int note_work(Profiler* self, int64_t cells) except -1 nogil:
    """Now and then, this lets Python report progress and notice Ctrl-C."""
    self.cells += cells
    if self.cells > CELLS_PER_CHECK:
        check_interrupt(self)
    return 0


cdef inline int64_t nanoseconds() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec * <int64_t>1000000000 + now.tv_nsec


cdef inline void start_clock(Profiler* self) noexcept nogil:
    if self.profile != NULL:
        self.band = self.profile
        self.lap_start = nanoseconds()


cdef inline void charge(Profiler* self, Measure stage) noexcept nogil:
    """Add the time since the last charge to `stage`."""
    cdef int64_t now
    if self.profile != NULL:
        now = nanoseconds()
        self.band[<int>stage] += now - self.lap_start
        self.lap_start = now


cdef inline void enter_node(Profiler* self, Py_ssize_t size, int mtry) noexcept nogil:
    if self.profile != NULL:
        self.band = self.profile + bit_length(size) * <int>MEASURES
        self.band[<int>NODES] += 1
        self.band[<int>CANDIDATES] += (size - 1) * mtry


cdef inline void leave_nodes(Profiler* self) noexcept nogil:
    self.band = self.profile
