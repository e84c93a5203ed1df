"""What one thread needs to grow trees of either kind."""
from flarerf._core.bag cimport ColumnPool, Sampler, make_column_pool, make_sampler
from flarerf._core.memory cimport take
from flarerf._core.partition cimport Lanes
from flarerf._core.stream cimport Stream
from flarerf._core.table cimport SortSpace, Table, make_sort_space
from flarerf._core.vector cimport vectors_for
from flarerf._core.watch cimport Watch

cdef struct Workshop:
    Table* table
    int mtry
    bint random_cuts       # extremely randomised trees
    Py_ssize_t nodesize
    Py_ssize_t node_limit  # odd
    Sampler sampler
    ColumnPool pool
    SortSpace space        # room for all rows, or the whole bag if that is longer
    Lanes* chosen          # room to mark every word of a node
    Watch watch
    Stream stream


cdef inline int make_workshop(Workshop* shop, Table* table, object plan, list arena) except -1:
    shop.table = table
    shop.mtry = plan.mtry
    shop.random_cuts = plan.random_cuts
    shop.nodesize = plan.nodesize
    shop.node_limit = plan.node_limit
    make_sampler(&shop.sampler, plan, arena)
    make_column_pool(&shop.pool, table.rows.width, arena)
    cdef Py_ssize_t longest = max(table.rows.count, shop.sampler.drawn_count)
    make_sort_space(&shop.space, longest, arena)
    shop.chosen = <Lanes*>take(arena, vectors_for(longest * (table.rows.width if plan.presorted else 1)), sizeof(Lanes))
    return 0
