/* Gives a thread the default floating-point environment for a while, whatever its program or a library has set:
 * rounding to nearest, subnormals kept, and no traps. Restoring the old one also hides the flags that were raised
 * meanwhile.
 *
 * Compilers may move arithmetic across these calls, so what depends on them must lie behind a call of its own.
 */
#ifndef HP_ROUNDING_H
#define HP_ROUNDING_H

#include "bits.h"

#if defined(__x86_64__) || defined(_M_X64)
/* fenv.h would also save and load the x87 unit, which nothing here uses, in some hundred cycles. */
#include <xmmintrin.h>
typedef unsigned hp_environment;
enum { HP_DEFAULT_MXCSR = 0x1F80, HP_MXCSR_FLAGS = 0x3F };

HP_INLINE void hp_use_default_rounding(hp_environment *saved) {
    *saved = _mm_getcsr();
    if ((*saved & ~(unsigned)HP_MXCSR_FLAGS) != HP_DEFAULT_MXCSR) _mm_setcsr(HP_DEFAULT_MXCSR);
}

HP_INLINE void hp_restore_rounding(const hp_environment *saved) {
    if (_mm_getcsr() != *saved) _mm_setcsr(*saved);
}
#else
#include <fenv.h>
typedef fenv_t hp_environment;

HP_INLINE void hp_use_default_rounding(hp_environment *saved) {
    fegetenv(saved);
    fesetenv(FE_DFL_ENV);
}

HP_INLINE void hp_restore_rounding(const hp_environment *saved) { fesetenv(saved); }
#endif

#endif
