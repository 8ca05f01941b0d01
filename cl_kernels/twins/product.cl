// D += A * B for a lane map, which gives the shape as TWIN_M x TWIN_N x TWIN_K and the places of the elements.

INLINE void add_posted_product(Wave wave, sum_t* d) {
  NO_UNROLL for (int element = 0; element < TWIN_M * TWIN_N; ++element) {
    const int m = element / TWIN_N, n = element % TWIN_N;
    if (place_of_d(m, n).lane != own_lane()) continue;
    sum_t sum = 0;
    NO_UNROLL for (int k = 0; k < TWIN_K; ++k) sum += posted_product(wave, place_of_a(m, k), place_of_b(k, n));
    d[place_of_d(m, n).slot] += sum;
  }
}
