// Each query's own row, then its k nearest other candidates in order, as backends/ranking.py
// defines that order.
//
// A warp serves a query, and a lane takes a candidate at a time. A candidate's place is the number
// of those that come before it, so nothing is sorted and the lanes share nothing. That takes time
// quadratic in the number of candidates, of which there are at most MAX_WIDTH.

#include "warp.cuh"

[[maybe_unused]] constexpr int MAX_WIDTH = 1024;
constexpr int NOISE_BITS = 16;

// A distance without the last bits, which rounding decides.
__device__ inline long long rounded(double distance) {
  return (__double_as_longlong(distance) + (1 << (NOISE_BITS - 1))) >> NOISE_BITS;
}

// The hash that breaks ties.
__device__ inline unsigned long long tie_breaker(long long query, long long candidate) {
  unsigned long long x = candidate + (query << 32);
  for (int round = 0; round < 2; ++round) x = (x ^ x >> 32) * 0x9e3779b97f4a7c15ULL;
  return x;
}

__global__ void rank_candidates(const long long* __restrict__ queries, long long n_queries,
                                const long long* __restrict__ candidates,
                                const double* __restrict__ distances, int width, int k,
                                long long* __restrict__ index, double* __restrict__ ranked) {
  const long long position = grid_warp();
  if (position >= n_queries) return;
  const long long query = queries[position];
  candidates += position * width, distances += position * width;
  index += position * (k + 1), ranked += position * (k + 1);
  if (lane() == 0) index[0] = query, ranked[0] = 0;

  for (int i = lane(); i < width; i += WARP) {
    const long long own = candidates[i], key = rounded(distances[i]);
    if (own == query) continue;
    int place = 1;
    for (int j = 0; j < width && place <= k; ++j) {
      const long long other = candidates[j], other_key = rounded(distances[j]);
      if (other == query || other_key > key) continue;
      place += other_key < key || tie_breaker(query, other) < tie_breaker(query, own);
    }
    if (place <= k) index[place] = own, ranked[place] = distances[i];
  }
}
