/* Stands in for the compiler's header, so that the AVX-512 path runs on any processor through SIMDe. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_NATIVE
#include <simde/x86/avx512.h>

#ifndef _mm512_i32gather_epi32 /* which SIMDe lacks */
static inline __m512i _mm512_i32gather_epi32(__m512i indices, const void *base, int scale) {
    int32_t lanes[16];
    __builtin_memcpy(lanes, &indices, sizeof lanes);
    for (int i = 0; i < 16; i++) __builtin_memcpy(&lanes[i], (const char *)base + (long)lanes[i] * scale, 4);
    __builtin_memcpy(&indices, lanes, sizeof lanes);
    return indices;
}
#endif

/* SIMDe 0.7 gives this alias the wrong arguments. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

/* SIMDe 0.7 lacks these. */
#define __mmask8 simde__mmask8
#ifndef _mm512_cmplt_epi32_mask
#define _mm512_cmplt_epi32_mask(a, b) _mm512_cmpgt_epi32_mask(b, a)
#endif
#ifndef _mm512_cmplt_epu32_mask
#define _mm512_cmplt_epu32_mask(a, b) ((simde__mmask16)~_mm512_cmple_epu32_mask(b, a))
#endif
typedef int32_t eight_ints __attribute__((vector_size(32)));
#ifndef _mm512_cvtepi32_pd
#define _mm512_cvtepi32_pd(v) __builtin_convertvector((eight_ints)(v), __m512d)
#endif
#ifndef _mm512_cvtepi32_epi64
#define _mm512_cvtepi32_epi64(v) __builtin_convertvector((eight_ints)(v), __m512i)
#endif
