// The lane map of RDNA3's WMMA in waves of 32, from AMD's Matrix Instruction Calculator.

#define TWIN_M 16
#define TWIN_N 16
#define TWIN_K 16

// Both halves of the wave must hold the operands. Taking from each in turn shows a wrong copy.
INLINE int either_half(int k) { return (k + own_lane() + own_lane() / 16) % 2 * 16; }

INLINE Place place_of_a(int m, int k) { return place(either_half(k) + m, k); }
INLINE Place place_of_b(int k, int n) { return place(either_half(k) + n, k); }
INLINE Place place_of_d(int m, int n) { return place(m % 2 * 16 + n, m / 2); }
