"""What one thread needs to grow trees of either kind."""
from flarerf._core.bag cimport ColumnPool, Sampler, make_column_pool, make_sampler
from flarerf._core.stream cimport Stream
from flarerf._core.table cimport SortSpace, Table, make_sort_space
from flarerf._core.watch cimport Watch

cdef struct Workshop:
    Table* table
    int mtry
    Py_ssize_t nodesize
    Py_ssize_t node_limit  # odd
    Sampler sampler
    ColumnPool pool
    SortSpace space        # room for all rows, or the whole bag if that is longer
    Watch watch
    Stream stream


cdef inline int make_workshop(Workshop* shop, Table* table, object plan, list arena) except -1:
    shop.table = table
    shop.mtry = plan.mtry
    shop.nodesize = plan.nodesize
    shop.node_limit = plan.node_limit
    make_sampler(&shop.sampler, plan, arena)
    make_column_pool(&shop.pool, table.rows.width, arena)
    make_sort_space(&shop.space, max(table.rows.count, shop.sampler.drawn_count), arena)
    return 0
