"""The vector search: it gives the plain search's result and draws, but scores few gaps exactly.

All gaps are first scored in single precision. Positive floats order as their bits do, so a score is
kept as bits and `slack`, twice the most that any score can be out, is counted in units of the last
place. A gap more than `slack` above all before it is a record and just uses a draw; one more than
`slack` below is out; only the few in between are scored exactly.
"""
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from flarerf._core.classify.entries cimport FEW_CLASSES, PLAIN, Entries
from flarerf._core.classify.scan cimport Run, Search, Sides, lead_with, score_at, score_leader, score_of
from flarerf._core.contest cimport SINGLE, mark_rises, wins
from flarerf._core.memory cimport take
from flarerf._core.stream cimport Stream, skip
from flarerf._core.vector cimport (
    LANES, add_halves, all_if_equal, all_if_less, bits_of, count_bits, lane_numbers, lanes_above, last_lane,
    leading_zeros, load, low_bits, lowest_bit, maximum, multiply_add, prefix_sum, shift_or_zero, specialised, splat,
    splat_float, square_halves, store, to_float, vectors_for, vfloat, vint, word,
)

cdef enum:
    MAX_SUMMED_CLASSES = 8  # each gets a prefix sum
    MAX_TALLIED_WEIGHT = 46340  # its square fits a signed lane
    MIN_SCREENED_ROWS = 4  # smaller nodes are mostly ties

# How class counts travel through the prefix sums.
cdef enum Packing:
    BYTES    # up to four classes of weight 1 in one word
    HALVES   # two of them to a word
    WORDS    # one class to a word, with any weight
    TALLIED  # any number of classes of weight 1: a plain pass counts them, and only the sums of squares travel

cdef struct Screen:
    bint usable
    bint weighted    # some class weight is not 1 even in single precision
    double drift
    float weights[8]
    word* counts     # the node's draws per class
    word draws       # their sum, outside WORDS
    word squares     # in TALLIED: the sum of their squares
    word halves[2]   # in BYTES and HALVES: the counts, paired as the running sums will be
    word* tally      # in TALLIED, per class: its count, above its draws so far
    Packing packing
    word slack
    word top         # the highest score of the node so far
    word* scores     # per gap; 0 between tied values
    word* sums       # outside WORDS, per vector of gaps: its left squares, right squares and left weights


cdef inline int make_screen(Screen* screen, const Entries* entries, Py_ssize_t rows, list arena) except -1:
    cdef int k
    screen.scores = <word*>take(arena, rows, sizeof(word))
    screen.sums = <word*>take(arena, 3 * rows, sizeof(word))
    screen.counts = <word*>take(arena, entries.classes.count + MAX_SUMMED_CLASSES, sizeof(word))
    screen.tally = <word*>take(arena, entries.classes.count, sizeof(word))
    screen.weighted = False
    cdef double lightest = 1
    for k in range(MAX_SUMMED_CLASSES):
        screen.weights[k] = entries.classes.weights[k] if k < entries.classes.count else 1
    for k in range(entries.classes.count):
        screen.weighted |= <float>entries.classes.weights[k] != 1
        lightest = min(lightest, <float>entries.classes.weights[k])
    screen.usable = entries.classes.count <= MAX_SUMMED_CLASSES or not screen.weighted
    # R passes over gaps with under 1e-5 on a side, which only the plain search checks.
    screen.usable &= lightest > 1e-3
    # Unless a node is whole, R's own running sums stray from the true score by up to
    # 16 eps * rows * weight^2 / lightest, and a score is at least weight / classes.
    screen.drift = 6e-8 * entries.classes.count / max(lightest, 1e-3)
    return 0


cdef inline bint begin_screen(Screen* screen, const Search* search) noexcept nogil:
    """Prepare for a node; false if it needs the plain search."""
    cdef const Entries* entries = search.entries
    if search.size < MIN_SCREENED_ROWS or not screen.usable or entries.layout == PLAIN:
        return False
    cdef int k, classes = entries.classes.count
    cdef word most = 0
    if classes > MAX_SUMMED_CLASSES:
        screen.squares = 0
        for k in range(classes):
            screen.counts[k] = <int>(search.totals[k] + 0.5)
            screen.squares += screen.counts[k] * screen.counts[k]
    elif screen.weighted or classes > FEW_CLASSES:
        for k in range(classes):
            screen.counts[k] = <int>(search.totals[k] / entries.classes.weights[k] + 0.5)
            most |= screen.counts[k]
    else:
        for k in range(FEW_CLASSES):
            screen.counts[k] = <int>(search.totals[k] + 0.5)
            most |= screen.counts[k]
    if classes > MAX_SUMMED_CLASSES:
        screen.packing = TALLIED
        if search.weight > MAX_TALLIED_WEIGHT:
            return False
    elif screen.weighted or classes > FEW_CLASSES or search.weight >= 32767:
        screen.packing = WORDS
    else:
        screen.packing = BYTES if most < 256 and classes > 2 else HALVES
    screen.draws = <int>(search.weight + 0.5)
    screen.halves[0] = screen.counts[0] | screen.counts[2 if screen.packing == BYTES else 1] << 16
    screen.halves[1] = screen.counts[1 if screen.packing == BYTES else 2] | screen.counts[3] << 16
    # A score takes at most 32 roundings from float sums, and 6 from whole ones.
    cdef double slack = 64 if screen.packing == WORDS else 16
    if not search.whole:
        slack += 1 + (search.size + entries.most_repeats) * search.weight * screen.drift
    screen.slack = <word>min(slack, 1e5)
    screen.top = screen.slack + 1
    return slack < 1e5 and most < 1 << 22 and search.weight < 1 << 23


cdef inline void raise_top(Screen* screen, double score) noexcept nogil:
    """Take note of a score that was found elsewhere."""
    cdef float single = max(score, 0.0)
    cdef word bits
    memcpy(&bits, &single, sizeof(word))
    screen.top = max(screen.top, bits)


cdef inline vint running_sum(vint values, vint* carried) noexcept nogil:
    cdef vint own = prefix_sum(values), total = own + carried[0]
    carried[0] += last_lane(own)
    return total


cdef inline void tally_classes(const Screen* screen, const Entries* entries, const Run* run) noexcept nogil:
    """Leave in each entry's score the tally of its class as it was before that entry."""
    cdef int class_bits = entries.class_bits
    cdef word class_mask = low_bits(class_bits), payload_mask = entries.payload_mask
    cdef word* tally = screen.tally
    cdef word* seen = screen.scores
    cdef const word* ordered = run.entries
    cdef Py_ssize_t i
    cdef word entry, own
    for i in range(entries.classes.count):
        tally[i] = screen.counts[i] << 16
    for i in range(run.count - 1):
        entry = ordered[i]
        own = tally[entry & class_mask]
        tally[entry & class_mask] = own + ((entry & payload_mask) >> class_bits)
        seen[i] = own


cdef inline specialised score_gaps(
    const Screen* screen, const Entries* entries, const Run* run, vint* highest, int classes, Packing packing
) noexcept nogil:
    cdef int k, field_bits = 8 if packing == BYTES else 16 if packing == HALVES else 32, fields = 32 // field_bits
    cdef int class_bits = entries.class_bits, key_shift = entries.key_shift
    cdef word payload_mask = entries.payload_mask, draws = screen.draws
    cdef word* scores = screen.scores
    cdef word* sums = screen.sums
    cdef const word* ordered = run.entries
    cdef word before[MAX_SUMMED_CLASSES]
    cdef vint carried[MAX_SUMMED_CLASSES]
    cdef vint totals[2]
    cdef vint halves[2]
    cdef vint entry, repeats, seen, added, place, score, left_squares, right_squares, left_draws, top = splat(0)
    cdef vint remaining = splat(run.count - 1) - lane_numbers()
    cdef vfloat left, right, left_sum, right_sum, left_weight, right_weight
    cdef Py_ssize_t i
    for k in range(classes):
        before[k] = 0
    if run.before != NULL:
        for k in range(classes):
            before[k // fields] += <word>run.before[k] << (k % fields * field_bits)
    for k in range(classes // fields):
        carried[k] = splat(before[k])
    if packing == TALLIED:
        tally_classes(screen, entries, run)
        carried[0] = carried[2] = splat(0)
        carried[1] = splat(screen.squares)
    totals[0], totals[1] = splat(screen.halves[0]), splat(screen.halves[1])

    for i in range(vectors_for(run.count - 1)):
        entry = load(ordered + i * LANES)
        repeats = (entry & payload_mask) >> class_bits
        place = (entry & low_bits(class_bits)) * <word>field_bits
        if packing == WORDS:
            left_sum = right_sum = left_weight = right_weight = splat_float(-0.0)
            for k in range(classes):
                left_draws = running_sum(repeats & all_if_equal(place, splat(32 * k)), carried + k)
                left = to_float(left_draws) * screen.weights[k]
                right = to_float(screen.counts[k] - left_draws) * screen.weights[k]
                left_sum = multiply_add(left, left, left_sum)
                right_sum = multiply_add(right, right, right_sum)
                left_weight += left
                right_weight += right
        elif packing == TALLIED:
            seen = load(scores + i * LANES)
            added = repeats * (repeats + 2u * (seen & 0xffffu))
            left_squares = running_sum(added, carried)
            right_squares = running_sum(added - 2u * repeats * (seen >> 16), carried + 1)
            left_draws = running_sum(repeats, carried + 2)
        else:
            halves[0] = running_sum(shift_or_zero(repeats, place, field_bits), carried)
            if packing == BYTES:
                halves[1] = (halves[0] >> 8) & 0xff00ffu
                halves[0] &= 0xff00ffu
            elif classes > 2:
                halves[1] = running_sum(shift_or_zero(repeats, place - 32u, field_bits), carried + 1)
            left_squares = right_squares = left_draws = splat(0)
            for k in range(classes // 2):
                left_squares += square_halves(halves[k], field_bits)
                right_squares += square_halves(totals[k] - halves[k], field_bits)
                left_draws += halves[k]
            left_draws = add_halves(left_draws)
        if packing != WORDS:
            store(sums + 3 * i * LANES, left_squares)
            store(sums + (3 * i + 1) * LANES, right_squares)
            store(sums + (3 * i + 2) * LANES, left_draws)
            left_sum, right_sum = to_float(left_squares), to_float(right_squares)
            left_weight, right_weight = to_float(left_draws), to_float(draws - left_draws)
        score = bits_of(multiply_add(left_sum, right_weight, right_sum * left_weight) / (left_weight * right_weight))
        score &= all_if_less(splat(0), remaining) & ~all_if_equal(
            (entry ^ load(ordered + i * LANES + 1)) >> key_shift, splat(0)
        )
        remaining -= <word>LANES
        store(scores + i * LANES, score)
        top = maximum(top, score)
    highest[0] = top


cdef inline bint has_contender(const Screen* screen, const Entries* entries, const Run* run) noexcept nogil:
    cdef int classes = entries.classes.count
    cdef vint highest
    if screen.packing == BYTES:
        score_gaps(screen, entries, run, &highest, 4, BYTES)
    elif screen.packing == HALVES and classes == 2:
        score_gaps(screen, entries, run, &highest, 2, HALVES)
    elif screen.packing == HALVES:
        score_gaps(screen, entries, run, &highest, 4, HALVES)
    elif screen.packing == TALLIED:
        score_gaps(screen, entries, run, &highest, 0, TALLIED)
    elif classes == 2:
        score_gaps(screen, entries, run, &highest, 2, WORDS)
    elif classes <= 4:
        score_gaps(screen, entries, run, &highest, 4, WORDS)
    else:
        score_gaps(screen, entries, run, &highest, 8, WORDS)
    return lanes_above(highest, splat(screen.top - screen.slack - 1)) != 0


cdef inline double score_from_sums(const Screen* screen, const Search* search, size_t gap) noexcept nogil:
    cdef const word* sums = screen.sums + gap // LANES * 2 * LANES + gap
    cdef double left_weight = <int>sums[2 * LANES]
    return score_of(Sides(<int>sums[0], <int>sums[LANES], left_weight, search.weight - left_weight))


cdef inline void screen_run(Screen* screen, Search* search, const Run* run, Stream* stream) noexcept nogil:
    """The caller starts the contest's turns afresh for each column."""
    if not has_contender(screen, search.entries, run):
        return
    cdef Py_ssize_t start = 0, gap, gaps = run.count - 1
    cdef vint top = splat(screen.top)
    cdef uint64_t records, close, earlier
    cdef bint sums_are_exact = search.whole and screen.packing != WORDS
    cdef double score
    search.cursor = NULL
    while start < gaps:
        mark_rises(screen.scores + start, gaps - start, screen.slack, &top, &records, &close)
        while True:
            earlier = records & (close - 1) & ~close
            if earlier:
                gap = start + 63 - leading_zeros(earlier)
                skip(stream, count_bits(earlier))
                lead_with(search, run, gap + 1)
                search.contest.turns = 2
                search.scored = sums_are_exact
                if sums_are_exact:
                    search.contest.best = score_from_sums(screen, search, gap)
                records ^= earlier
            if close == 0:
                break
            gap = start + lowest_bit(close)
            close &= close - 1
            score_leader(search)
            score = score_from_sums(screen, search, gap) if sums_are_exact else score_at(search, run, gap + 1)
            if wins(&search.contest, score, stream, SINGLE):
                lead_with(search, run, gap + 1)
        start += 64
    memcpy(&screen.top, &top, sizeof(word))
