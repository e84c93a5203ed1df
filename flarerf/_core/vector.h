/* Vector primitives over LANES 32-bit lanes, or half as many doubles. vector.pxd says what each does.
 * Each has a plain form that any processor runs, and AVX2 and AVX-512 forms where the compiler would not
 * find the instruction itself. */
#ifndef FLARERF_VECTOR_H
#define FLARERF_VECTOR_H
#include <stdint.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define poison ASAN_POISON_MEMORY_REGION
#else
#define poison(start, bytes) ((void)0)
#endif

#if defined(FLARERF_AVX512)
#include <immintrin.h>
#define LANES 16
#define X86(name) _mm512_##name
typedef __m512i native;
typedef __m256i half_native;
#elif defined(FLARERF_AVX2)
#include <immintrin.h>
#define LANES 8
#define X86(name) _mm256_##name
typedef __m256i native;
typedef __m128i half_native;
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
PRIMITIVE unsigned first_lane(vint v) { return v[0]; }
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
PRIMITIVE vint move_up(vint v, vint below, int by) { return shuffle(below, v, lane_numbers() + (LANES - by)); }
PRIMITIVE vint blend(vint a, vint b, int bit) {
    return shuffle(a, b, lane_numbers() + (LANES & ~all_if_equal(lane_numbers() & bit, splat(0))));
}

#ifdef X86
PRIMITIVE vint minimum(vint a, vint b) { return (vint)X86(min_epu32)((native)a, (native)b); }
PRIMITIVE vint maximum(vint a, vint b) { return (vint)X86(max_epu32)((native)a, (native)b); }
PRIMITIVE vint shift_into_half(vint v, vint by) { return (vint)X86(sllv_epi32)((native)v, (native)by); }
PRIMITIVE vfloat multiply_add(vfloat a, vfloat b, vfloat c) { return X86(fmadd_ps)(a, b, c); }
PRIMITIVE vint square_halves(vint v) { return (vint)X86(madd_epi16)((native)v, (native)v); }
PRIMITIVE vint add_halves(vint v) { return (vint)X86(madd_epi16)((native)v, (native)splat(0x10001)); }
#else
PRIMITIVE vint minimum(vint a, vint b) { return b ^ ((a ^ b) & (vint)(a < b)); }
PRIMITIVE vint maximum(vint a, vint b) { return a ^ ((a ^ b) & (vint)(a < b)); }
PRIMITIVE vint shift_into_half(vint v, vint by) {
    return (v & all_if_equal(by, splat(0))) | (v << 16 & all_if_equal(by, splat(16)));
}
PRIMITIVE vfloat multiply_add(vfloat a, vfloat b, vfloat c) { return a * b + c; }
PRIMITIVE vint add_halves(vint v) { return (v & 0xffff) + (v >> 16); }
PRIMITIVE vint square_halves(vint v) { return (v & 0xffff) * (v & 0xffff) + (v >> 16) * (v >> 16); }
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

/* Plain loads beat the gather instructions on AMD's processors, and on Intel's since their Downfall fix. */
PRIMITIVE vint gather(const uint32_t *table, const uint32_t *at, size_t step) {
    vint out = {0};
    EACH_LANE out[i] = table[at[i] * step];
    return out;
}
PRIMITIVE vint gather_bytes(const uint8_t *table, const uint32_t *at, uint32_t mask) {
    vint out = {0};
    EACH_LANE out[i] = table[at[i] & mask];
    return out;
}

#define REDUCE(v, join) \
    if (LANES > 8) v = join(v, swap_lanes(v, 8)); \
    if (LANES > 4) v = join(v, swap_lanes(v, 4)); \
    v = join(v, swap_lanes(v, 2)); \
    return join(v, swap_lanes(v, 1))[0];
PRIMITIVE unsigned sum_of_lanes(vint v) { REDUCE(v, plus) }
PRIMITIVE vint either(vint a, vint b) { return a | b; }
PRIMITIVE unsigned union_of_lanes(vint v) { REDUCE(v, either) }
PRIMITIVE unsigned minimum_of_lanes(vint v) { REDUCE(v, minimum) }

#if defined(FLARERF_AVX512)
/* gcc 12 can spill a mask as 16 bits and read it back as 32. The empty asm keeps the widening apart. */
PRIMITIVE unsigned widen_mask(uint16_t mask) { __asm__("" : "+r"(mask)); return mask; }
PRIMITIVE unsigned lanes_above(vint a, vint b) { return widen_mask(_mm512_cmpgt_epi32_mask((native)a, (native)b)); }
PRIMITIVE unsigned lanes_in_set(vint numbers, const uint32_t *set, int size) {
    vint words = (vint)_mm512_permutexvar_epi32((native)(numbers >> 5), (native)load(set));
    return lanes_above(splat(0), words << (~numbers & 31));
}
PRIMITIVE void compress(uint32_t *to, vint v, unsigned chosen) {
    store(to, (vint)_mm512_maskz_compress_epi32(chosen, (native)v));
}
#elif defined(FLARERF_AVX2)
PRIMITIVE unsigned lanes_above(vint a, vint b) { return _mm256_movemask_ps((vfloat)all_if_less(b, a)); }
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

/* Without the empty asm, the compiler drops a loop that only prefetches. */
PRIMITIVE void prefetch(const void *address) { __builtin_prefetch(address); __asm__ volatile(""); }

#define DOUBLES (LANES / 2)
typedef double vdouble __attribute__((vector_size(4 * LANES)));
typedef int32_t vhalf_width __attribute__((vector_size(2 * LANES)));
PRIMITIVE vdouble load_doubles(const double *from) { return (vdouble)load(from); }
PRIMITIVE void store_doubles(double *to, vdouble v) { store(to, (vint)v); }
PRIMITIVE vdouble splat_double(double value) { return value - (vdouble){0}; }
PRIMITIVE vdouble move_doubles_up(vdouble v, vdouble below, int by) { return (vdouble)move_up((vint)v, (vint)below, 2 * by); }
PRIMITIVE double last_double(vdouble v) { return v[DOUBLES - 1]; }
PRIMITIVE vdouble spread_last(vdouble v) { return (vdouble)shuffle((vint)v, (vint)v, (lane_numbers() & 1) + (LANES - 2)); }
PRIMITIVE vdouble magnitude(vdouble v) { return (vdouble)((vint)v & ~(vint)splat_double(-0.0)); }
PRIMITIVE vhalf_width load_half(const uint32_t *from) { vhalf_width v; memcpy(&v, from, sizeof v); return v; }

#if defined(FLARERF_AVX512)
typedef __mmask8 vmask;
PRIMITIVE vint choose_if_below(vint a, vint b, vint then, vint otherwise) {
    return (vint)_mm512_mask_mov_epi32((native)otherwise, _mm512_cmplt_epu32_mask((native)a, (native)b), (native)then);
}
PRIMITIVE vint choose_if_less(vint a, vint b, vint then, vint otherwise) {
    return (vint)_mm512_mask_mov_epi32((native)otherwise, _mm512_cmplt_epi32_mask((native)a, (native)b), (native)then);
}
PRIMITIVE vmask where_above(vdouble a, vdouble b) { return _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ); }
PRIMITIVE vmask where_at_least(vdouble a, vdouble b) { return _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ); }
PRIMITIVE vmask where_equal(vdouble a, vdouble b) { return _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ); }
PRIMITIVE vdouble choose(vmask where, vdouble a, vdouble b) { return _mm512_mask_mov_pd(b, where, a); }
PRIMITIVE vdouble add_where(vmask where, vdouble a, vdouble b) { return _mm512_mask_add_pd(a, where, a, b); }
PRIMITIVE unsigned mask_bits(vmask where) { __asm__("" : "+r"(where)); return where; }
#else
typedef int64_t vmask __attribute__((vector_size(4 * LANES)));
PRIMITIVE vint choose_if_less(vint a, vint b, vint then, vint otherwise) {
    return (then & all_if_less(a, b)) | (otherwise & ~all_if_less(a, b));
}
PRIMITIVE vint choose_if_below(vint a, vint b, vint then, vint otherwise) {
    return (then & (vint)(a < b)) | (otherwise & ~(vint)(a < b));
}
PRIMITIVE vmask where_above(vdouble a, vdouble b) { return (vmask)(a > b); }
PRIMITIVE vmask where_at_least(vdouble a, vdouble b) { return (vmask)(a >= b); }
PRIMITIVE vmask where_equal(vdouble a, vdouble b) { return (vmask)(a == b); }
PRIMITIVE vdouble add_where(vmask where, vdouble a, vdouble b) { return a + (vdouble)((vmask)b & where); }
#ifdef X86
PRIMITIVE vdouble choose(vmask where, vdouble a, vdouble b) { return _mm256_blendv_pd(b, a, (vdouble)where); }
PRIMITIVE unsigned mask_bits(vmask where) { return _mm256_movemask_pd((vdouble)where); }
#else
PRIMITIVE vdouble choose(vmask where, vdouble a, vdouble b) { return (vdouble)(((vmask)a & where) | ((vmask)b & ~where)); }
PRIMITIVE unsigned mask_bits(vmask where) { return (where[0] & 1) | (where[1] & 2); }
#endif
#endif

#ifdef X86
PRIMITIVE vdouble larger(vdouble a, vdouble b) { return X86(max_pd)(a, b); }
PRIMITIVE vdouble smaller(vdouble a, vdouble b) { return X86(min_pd)(a, b); }
PRIMITIVE vdouble widen(vhalf_width v) { return X86(cvtepi32_pd)((half_native)v); }
#else
PRIMITIVE vdouble larger(vdouble a, vdouble b) { return choose(where_above(a, b), a, b); }
PRIMITIVE vdouble smaller(vdouble a, vdouble b) { return choose(where_above(b, a), a, b); }
PRIMITIVE vdouble widen(vhalf_width v) { return __builtin_convertvector(v, vdouble); }
#endif
PRIMITIVE vdouble half_as_doubles(vint v, int half) { return widen(load_half((const uint32_t *)&v + half * DOUBLES)); }
PRIMITIVE vdouble load_as_doubles(const uint32_t *from) { return widen(load_half(from)); }
PRIMITIVE vmask where_before(int count) { return where_above(splat_double(count), half_as_doubles(lane_numbers(), 0)); }
PRIMITIVE vdouble load_field(const uint32_t *from, int shift, int mask) { return widen(load_half(from) >> shift & mask); }

PRIMITIVE void compress_doubles(double *to, vdouble v, unsigned chosen) {
#if defined(FLARERF_AVX512)
    store_doubles(to, _mm512_maskz_compress_pd(chosen, v));
#elif defined(FLARERF_AVX2)
    compress((uint32_t *)to, (vint)v, 3 * _pdep_u32(chosen, 0x55));
#else
    to[0] = v[0];
    to[chosen & 1] = v[1];
#endif
}

PRIMITIVE vdouble look_up(const double *table, int size, const uint32_t *at, int mask) {
#ifdef FLARERF_AVX512
    native slots = _mm512_cvtepi32_epi64((half_native)load_half(at));
    if (size <= 32) {
        vdouble low = _mm512_permutex2var_pd(load_doubles(table), slots, load_doubles(table + 8));
        if (size <= 16) return low;
        vdouble high = _mm512_permutex2var_pd(load_doubles(table + 16), slots, load_doubles(table + 24));
        return choose(_mm512_test_epi64_mask(slots, _mm512_set1_epi64(16)), high, low);
    }
#endif
    vdouble out = {0};
    _Pragma("GCC unroll 8") for (int i = 0; i < DOUBLES; i++) out[i] = table[at[i] & mask];
    return out;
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
PRIMITIVE quad one_hot(int place) {
    static const quad rows[4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    return rows[place];
}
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
