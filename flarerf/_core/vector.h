/* Vector primitives over LANES 32-bit lanes. Each has a plain form that any processor runs, and
 * AVX2 and AVX-512 forms where the compiler would not find the instruction itself. */
#ifndef FLARERF_VECTOR_H
#define FLARERF_VECTOR_H
#include <stdint.h>
#include <string.h>

#if defined(FLARERF_AVX512)
#include <immintrin.h>
#define LANES 16
#define X86(name) _mm512_##name
typedef __m512i native;
#elif defined(FLARERF_AVX2)
#include <immintrin.h>
#define LANES 8
#define X86(name) _mm256_##name
typedef __m256i native;
#else
#define LANES 4
#endif

typedef uint32_t vint __attribute__((vector_size(4 * LANES)));
typedef int32_t vsigned __attribute__((vector_size(4 * LANES)));
typedef int16_t vhalves __attribute__((vector_size(4 * LANES)));
typedef float vfloat __attribute__((vector_size(4 * LANES)));

#define ALWAYS_INLINE __attribute__((always_inline))
#define PRIMITIVE static inline ALWAYS_INLINE
#define EACH_LANE _Pragma("GCC unroll 16") for (int i = 0; i < LANES; i++)

PRIMITIVE vint load(const void *from) { vint v; memcpy(&v, from, sizeof v); return v; }
PRIMITIVE void store(void *to, vint v) { memcpy(to, &v, sizeof v); }
PRIMITIVE vint splat(uint32_t value) { return (vint){0} + value; }
PRIMITIVE vfloat splat_float(float value) { return value - (vfloat){0}; }
PRIMITIVE vfloat to_float(vint v) { return __builtin_convertvector((vsigned)v, vfloat); }
PRIMITIVE vint bits_of(vfloat v) { return (vint)v; }
PRIMITIVE vfloat from_bits(vint v) { return (vfloat)v; }
PRIMITIVE vint all_if_less(vint a, vint b) { return (vint)((vsigned)a < (vsigned)b); }
PRIMITIVE vint halves_less(vint a, vint b) { return (vint)((vhalves)a < (vhalves)b); }
PRIMITIVE vint all_if_equal(vint a, vint b) { return (vint)(a == b); }

PRIMITIVE vint lane_numbers(void) {
#if LANES == 4
    return (vint){0, 1, 2, 3};
#elif LANES == 8
    return (vint){0, 1, 2, 3, 4, 5, 6, 7};
#else
    return (vint){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#endif
}

/* Lanes of a, then of b, picked by number. */
PRIMITIVE vint shuffle(vint a, vint b, vint picks) {
#ifdef __clang__
    vint out;
    EACH_LANE out[i] = picks[i] < LANES ? a[picks[i] % LANES] : b[picks[i] % LANES];
    return out;
#else
    return __builtin_shuffle(a, b, picks);
#endif
}

PRIMITIVE vint last_lane(vint v) { return shuffle(v, v, splat(LANES - 1)); }
PRIMITIVE vint swap_lanes(vint v, int flip) { return shuffle(v, v, lane_numbers() ^ flip); }
/* v moved up by some lanes, with the top of `below` filling in. */
PRIMITIVE vint move_up(vint v, vint below, int by) { return shuffle(below, v, lane_numbers() + (LANES - by)); }
/* b in the lanes whose number has this bit, a in the others. */
PRIMITIVE vint blend(vint a, vint b, int bit) {
    return shuffle(a, b, lane_numbers() + (LANES & ~all_if_equal(lane_numbers() & bit, splat(0))));
}

#ifdef X86
PRIMITIVE vint minimum(vint a, vint b) { return (vint)X86(min_epu32)((native)a, (native)b); }
PRIMITIVE vint maximum(vint a, vint b) { return (vint)X86(max_epu32)((native)a, (native)b); }
PRIMITIVE vint shift_or_zero(vint v, vint by, int step) { return (vint)X86(sllv_epi32)((native)v, (native)by); }
PRIMITIVE vfloat multiply_add(vfloat a, vfloat b, vfloat c) { return X86(fmadd_ps)(a, b, c); }
PRIMITIVE vint square_halves(vint v, int bits) { return (vint)X86(madd_epi16)((native)v, (native)v); }
PRIMITIVE vint add_halves(vint v) { return (vint)X86(madd_epi16)((native)v, (native)splat(0x10001)); }
#else
PRIMITIVE vint minimum(vint a, vint b) { return b ^ ((a ^ b) & (vint)(a < b)); }
PRIMITIVE vint maximum(vint a, vint b) { return a ^ ((a ^ b) & (vint)(a < b)); }
PRIMITIVE vint shift_or_zero(vint v, vint by, int step) {
    vint out = splat(0);
    for (int place = 0; place < 32; place += step) out |= v << place & all_if_equal(by, splat(place));
    return out;
}
PRIMITIVE vfloat multiply_add(vfloat a, vfloat b, vfloat c) { return a * b + c; }
PRIMITIVE vint add_halves(vint v) { return (v & 0xffff) + (v >> 16); }
PRIMITIVE vint square_halves(vint v, int bits) {
    typedef uint16_t halves __attribute__((vector_size(sizeof v)));
    return bits <= 8 ? add_halves((vint)((halves)v * (halves)v)) : (v & 0xffff) * (v & 0xffff) + (v >> 16) * (v >> 16);
}
#endif

#ifdef FLARERF_AVX2
/* Moves within each half are quicker than moves across the whole vector. */
#define SCAN(v, join) \
    v = join(v, (vint)_mm256_slli_si256((native)v, 4)); \
    v = join(v, (vint)_mm256_slli_si256((native)v, 8)); \
    native tops = _mm256_shuffle_epi32((native)v, 0xff); \
    v = join(v, (vint)_mm256_permute2x128_si256(tops, tops, 0x08));
#else
#define SCAN(v, join) \
    v = join(v, move_up(v, splat(0), 1)); \
    v = join(v, move_up(v, splat(0), 2)); \
    if (LANES > 4) v = join(v, move_up(v, splat(0), 4)); \
    if (LANES > 8) v = join(v, move_up(v, splat(0), 8));
#endif
PRIMITIVE vint plus(vint a, vint b) { return a + b; }
PRIMITIVE vint prefix_sum(vint v) { SCAN(v, plus) return v; }
PRIMITIVE vint prefix_maximum(vint v) { SCAN(v, maximum) return v; }

/* lanes_above: one bit per lane where a > b, as signed numbers.
 * lanes_in_set: one bit per lane whose number is in a set of `size` (256 or 512) bits. Numbers wrap.
 * compress: writes the chosen lanes first. It may write a whole vector. */
#if defined(FLARERF_AVX512)
PRIMITIVE unsigned lanes_above(vint a, vint b) { return _mm512_cmpgt_epi32_mask((native)a, (native)b); }
PRIMITIVE vint gather(const uint32_t *table, vint at) { return (vint)_mm512_i32gather_epi32((native)at, table, 4); }
PRIMITIVE unsigned lanes_in_set(vint numbers, const uint32_t *set, int size) {
    vint words = (vint)_mm512_permutexvar_epi32((native)(numbers >> 5), (native)load(set));
    return lanes_above(splat(0), words << (~numbers & 31));
}
PRIMITIVE void compress(uint32_t *to, vint v, unsigned chosen) {
    store(to, (vint)_mm512_maskz_compress_epi32(chosen, (native)v));
}
#elif defined(FLARERF_AVX2)
PRIMITIVE unsigned lanes_above(vint a, vint b) { return _mm256_movemask_ps((vfloat)all_if_less(b, a)); }
PRIMITIVE vint gather(const uint32_t *table, vint at) {
    return (vint)_mm256_i32gather_epi32((const int *)table, (native)at, 4);
}
PRIMITIVE unsigned lanes_in_set(vint numbers, const uint32_t *set, int size) {
    vfloat words = _mm256_permutevar8x32_ps((vfloat)load(set), (native)(numbers >> 5));
    if (size > 256) {
        vfloat upper = _mm256_permutevar8x32_ps((vfloat)load(set + 8), (native)(numbers >> 5));
        words = _mm256_blendv_ps(words, upper, (vfloat)(numbers << 23));
    }
    return _mm256_movemask_ps((vfloat)((vint)words << (~numbers & 31)));
}
static vint compress_picks[256];
__attribute__((constructor)) static void fill_compress_picks(void) {
    for (int chosen = 0; chosen < 256; chosen++)
        for (int lane = 0, filled = 0; lane < 8; lane++)
            if (chosen >> lane & 1) compress_picks[chosen][filled++] = lane;
}
PRIMITIVE void compress(uint32_t *to, vint v, unsigned chosen) {
    store(to, (vint)_mm256_permutevar8x32_epi32((native)v, (native)compress_picks[chosen]));
}
#else
PRIMITIVE unsigned lanes_above(vint a, vint b) {
    vint bits = all_if_less(b, a) & (vint){1, 2, 4, 8};
    bits |= swap_lanes(bits, 2);
    return (bits | swap_lanes(bits, 1))[0];
}
PRIMITIVE vint gather(const uint32_t *table, vint at) { vint out = at; EACH_LANE out[i] = table[at[i]]; return out; }
PRIMITIVE unsigned lanes_in_set(vint numbers, const uint32_t *set, int size) {
    unsigned lanes = 0;
    EACH_LANE lanes |= (set[numbers[i] >> 5 & 15] >> (numbers[i] & 31) & 1) << i;
    return lanes;
}
PRIMITIVE void compress(uint32_t *to, vint v, unsigned chosen) { EACH_LANE { *to = v[i]; to += chosen >> i & 1; } }
#endif

PRIMITIVE int count_lanes(unsigned chosen) {
    return LANES == 4 ? 0x4332322132212110 >> 4 * chosen & 15 : __builtin_popcount(chosen);
}

/* Four doubles, on every path. */
typedef double quad __attribute__((vector_size(32)));
#ifdef __clang__
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (long long __attribute__((vector_size(32)))){__VA_ARGS__})
#endif
PRIMITIVE quad load_quad(const double *from) { quad v; memcpy(&v, from, sizeof v); return v; }
PRIMITIVE void store_quad(double *to, quad v) { memcpy(to, &v, sizeof v); }
PRIMITIVE quad sum_each(quad a, quad b, quad c, quad d) {
    quad ab = PICK(a, b, 0, 4, 2, 6) + PICK(a, b, 1, 5, 3, 7), cd = PICK(c, d, 0, 4, 2, 6) + PICK(c, d, 1, 5, 3, 7);
    return PICK(ab, cd, 0, 1, 6, 7) + PICK(ab, cd, 2, 3, 4, 5);
}

/* What this processor can run: 0 for the plain forms only, 1 for AVX2, 2 for AVX-512. */
static inline int widest_path(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") ? 2 : 1;
#endif
    return 0;
}
#endif
