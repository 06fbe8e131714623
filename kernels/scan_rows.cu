// A fingerprint and the largest magnitude of every row, in one pass. A warp reads a row.

#include "rows.cuh"
#include "warp.cuh"

using Word = unsigned long long;

// Equal numbers give equal words: adding zero turns -0 into +0.
template <typename T>
__device__ Word to_word(T x) { return __double_as_longlong(double(x) + 0.0); }
__device__ inline Word to_word(long long x) { return x; }
__device__ inline Word to_word(Word x) { return x; }

// Spreads every input bit over the whole word.
__device__ inline Word scramble(Word x) {
  for (int round = 0; round < 2; ++round) x = (x ^ x >> 32) * 0x9e3779b97f4a7c15ULL;
  return x ^ x >> 32;
}

template <typename T>
__global__ void scan_rows(Rows<T> rows, long long n_rows,
                          unsigned long long* __restrict__ fingerprints,
                          double* __restrict__ magnitudes) {
  const long long row = grid_warp();
  if (row >= n_rows) return;

  Word fingerprint = 0;
  long long largest = 0;  // compared as bits, where NaN ranks above infinity
  for (long long column = lane(); column < rows.n_columns; column += WARP) {
    const T x = rows.at(row, column);
    fingerprint += scramble(to_word(x) + scramble(column + 1));
    largest = max(largest, __double_as_longlong(fabs(double(x))));
  }
  fingerprint = warp_sum(fingerprint);
  largest = warp_max(largest);
  if (lane() == 0) {
    fingerprints[row] = fingerprint;
    magnitudes[row] = __longlong_as_double(largest);
  }
}
