"""What one thread needs to grow trees of either kind."""
from flarerf._core.bag cimport ColumnPool, Sampler, make_column_pool, make_sampler
from flarerf._core.memory cimport allocate
from flarerf._core.profiler cimport Profiler
from flarerf._core.sort cimport SortSpace, make_sort_space
from flarerf._core.stream cimport Stream
from flarerf._core.table cimport MAX_LEVELS, Table
from flarerf._core.thresholds cimport Thresholds, make_thresholds
from flarerf._core.vector cimport LANES, word

cdef struct Workspace:
    Table* table
    int mtry
    bint random_splits     # Whether these are extremely randomised trees.
    Py_ssize_t nodesize
    Py_ssize_t node_limit  # It is odd, since nodes are added in pairs.
    Sampler sampler
    ColumnPool pool
    SortSpace space        # It has room for all rows, the whole bag, or a factor's levels.
    # Per row of the node that is being split, all bits are set if it goes left. The rest of the last vector is 0.
    word* goes_left
    Thresholds thresholds
    Profiler profiler
    Stream stream


cdef inline int make_workspace(Workspace* self, Table* table, object plan, list arena) except -1:
    self.table = table
    self.mtry = plan.mtry
    self.random_splits = plan.random_splits
    self.nodesize = plan.nodesize
    self.node_limit = plan.node_limit
    self.stream.old_version = plan.old_version
    make_sampler(&self.sampler, plan, arena)
    make_column_pool(&self.pool, table.rows.width, arena)
    make_thresholds(&self.thresholds, self.node_limit, arena)
    cdef Py_ssize_t longest = max(table.rows.count, self.sampler.drawn_count, <Py_ssize_t>MAX_LEVELS)
    make_sort_space(&self.space, longest, arena)
    self.goes_left = <word*>allocate(arena, longest + 2 * LANES, sizeof(word))
    return 0
