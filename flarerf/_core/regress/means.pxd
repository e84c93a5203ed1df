"""The means of regression nodes. Each step of R's running mean waits for a division, so several run side by side."""
from flarerf._core.regress.node cimport NodeRows
from flarerf._core.tree cimport running_mean

cdef enum:
    CHAINS = 4


cdef inline void find_means(const NodeRows* all_nodes, Py_ssize_t first, Py_ssize_t stop, double* means) noexcept nogil:
    """Fill in the means of the nodes from `first` up to `stop`."""
    cdef const double* ys[CHAINS]
    cdef Py_ssize_t nodes[CHAINS]
    cdef Py_ssize_t remaining[CHAINS]
    cdef double seen[CHAINS]
    cdef double mean[CHAINS]
    cdef Py_ssize_t i, j, steps, longest
    for j in range(CHAINS):
        remaining[j] = 0
    while True:
        longest = 0
        for j in range(CHAINS):
            if remaining[j] == 0 and first < stop:
                nodes[j], seen[j], mean[j] = first, 0, 0
                ys[j], remaining[j] = all_nodes[first].ys, all_nodes[first].size
                first += 1
            longest = j if remaining[j] > remaining[longest] else longest
        steps = remaining[longest]
        if steps == 0:
            return
        for j in range(CHAINS):
            if remaining[j] == 0:  # With no node left to take, a chain repeats another's work.
                nodes[j], seen[j], mean[j] = nodes[longest], seen[longest], mean[longest]
                ys[j], remaining[j] = ys[longest], remaining[longest]
            steps = min(steps, remaining[j])
        for i in range(steps):
            for j in range(CHAINS):
                mean[j] = running_mean(mean[j], seen[j], ys[j][i])
                seen[j] += 1
        for j in range(CHAINS):
            means[nodes[j]] = mean[j]
            ys[j] += steps
            remaining[j] -= steps
