// On AMD's GPUs, makes every barrier wait for the work-item's own accesses to local memory. The compiler should. But
// at the head of a loop, Clang 19 drops that wait if the way into the loop needs none, though the way back does.

#if defined(__GFX9__) || defined(__GFX10__) || defined(__GFX11__)
#define LOCAL_WAIT "s_waitcnt lgkmcnt(0)"
#elif defined(__GFX12__)
#define LOCAL_WAIT "s_wait_dscnt 0x0"
#endif

#ifdef LOCAL_WAIT
#define barrier(fences)           \
  ({                              \
    __asm__ volatile(LOCAL_WAIT); \
    barrier(fences);              \
  })
#endif
