/* Finds the kernels that this CPU and its operating system can run. */
#include "kernels.h"

#ifdef HP_X86
#ifdef _MSC_VER
#include <intrin.h>
static void cpuid(int leaf, unsigned r[4]) { __cpuidex((int *)r, leaf, 0); }
#else
#include <cpuid.h>
static void cpuid(unsigned leaf, unsigned r[4]) { __cpuid_count(leaf, 0, r[0], r[1], r[2], r[3]); }
#endif
#include <immintrin.h>

#define BIT(i) (1u << (i))
static int has_all(uint64_t flags, unsigned wanted) { return (flags & wanted) == wanted; }

enum { EAX, EBX, ECX };

/* `basic` is leaf 1 of CPUID. Returns how many of the two AVX kernels can run. */
HP_TARGET("xsave") static int add_avx_kernels(const unsigned *basic, const hp_kernels **usable) {
    const unsigned pclmul_osxsave_avx = BIT(1) | BIT(27) | BIT(28);
    const unsigned bmi1_avx2_bmi2 = BIT(3) | BIT(5) | BIT(8);
    const unsigned avx512_f_cd_bw_vl = BIT(16) | BIT(28) | BIT(30) | BIT(31);
    const unsigned vbmi_vbmi2_vpclmul_vpopcnt = BIT(1) | BIT(6) | BIT(10) | BIT(14);
    const unsigned ymm_state = 0x06, zmm_state = 0xE6;
    unsigned highest[4], extended[4];
    int n = 0;

    cpuid(0, highest);
    if (highest[EAX] < 7 || !has_all(basic[ECX], pclmul_osxsave_avx)) return 0;
    cpuid(7, extended);
    uint64_t saved = _xgetbv(0);
    if (!has_all(saved, ymm_state) || !has_all(extended[EBX], bmi1_avx2_bmi2)) return 0;
    if (has_all(saved, zmm_state) && has_all(extended[EBX], avx512_f_cd_bw_vl) &&
        has_all(extended[ECX], vbmi_vbmi2_vpclmul_vpopcnt))
        usable[n++] = &hp_avx512;
    usable[n++] = &hp_avx2;
    return n;
}

static int add_vector_kernels(const hp_kernels **usable) {
    const unsigned ssse3_sse41_sse42_popcnt = BIT(9) | BIT(19) | BIT(20) | BIT(23);
    unsigned basic[4];
    cpuid(1, basic);
    if (!has_all(basic[ECX], ssse3_sse41_sse42_popcnt)) return 0;
    const int n = add_avx_kernels(basic, usable);
    usable[n] = &hp_sse42;
    return n + 1;
}
#elif defined(HP_ARM)
/* NEON is always there. The CRC instructions were optional in ARMv8.0; Apple and Windows require them. */
#ifdef __linux__
#include <sys/auxv.h>
#define HAS_CRC (getauxval(AT_HWCAP) >> 7 & 1)
#elif defined(__ARM_FEATURE_CRC32) || defined(__APPLE__) || defined(_WIN32)
#define HAS_CRC 1
#else
#define HAS_CRC 0
#endif

static int add_vector_kernels(const hp_kernels **usable) {
    usable[0] = &hp_neon;
    return HAS_CRC ? 1 : 0;
}
#else
static int add_vector_kernels(const hp_kernels **usable) {
    (void)usable;
    return 0;
}
#endif

const hp_kernels *hp_usable_kernel(int index) {
    /* Found once: in a virtual machine, every CPUID traps to the host. */
    static const hp_kernels *usable[4];
    static int n;
    if (!n) {
        int vector_kernels = add_vector_kernels(usable);
        usable[vector_kernels] = &hp_scalar;
        n = vector_kernels + 1;
    }
    return index < n ? usable[index] : NULL;
}
