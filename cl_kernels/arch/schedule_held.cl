// The after_settling() of arch/schedule.cl, for what a copy holds, which may have any type.

#ifdef __AMDGCN__
#define USE_AFTER_SETTLING(held) __asm__ volatile("" : "+v"(held))
#else
#define USE_AFTER_SETTLING(held)
#endif
