// A 128-bit fingerprint and the largest magnitude of every row, in one pass. A warp reads a row.
// The fingerprint is two sums, of hashes of each entry with its column.

#include "rows.cuh"
#include "warp.cuh"

using Word = unsigned long long;

// An entry's bits, and a number that rises with its magnitude and ranks NaN above infinity.
struct Entry { Word bits, size; };

template <typename T>
__device__ Entry inspect(T x) { return {Word(x), x > 0 ? Word(x) : -Word(x)}; }

template <typename Bits, int FRACTION>
__device__ Entry inspect(Ieee<Bits, FRACTION> x) { return {x.bits, x.magnitude()}; }

__device__ inline Entry inspect(double x) {
  const Word bits = __double_as_longlong(x);
  return {bits, bits << 1};
}

__device__ inline Word stir(Word x) {
  x *= 0x9e3779b97f4a7c15ULL;
  return x ^ x >> 32;
}

template <typename T>
__global__ void scan_rows(Rows<T> rows, long long n_rows,
                          unsigned long long* __restrict__ fingerprints,
                          double* __restrict__ magnitudes) {
  const long long row = grid_warp();
  if (row >= n_rows) return;

  Word first = 0, second = 0, top = 0;
  T largest{};
  for (long long column = lane(); column < rows.n_columns; column += WARP) {
    const T value = rows.at(row, column);
    const Entry entry = inspect(value);
    if (entry.size > top) top = entry.size, largest = value;
    Word x = (entry.size ? entry.bits : 0) + stir(stir(column + 1));  // -0 counts as 0
    x = stir(stir(x ^ x >> 32));
    first += x, second += stir(x);
  }
  first = warp_sum(first), second = warp_sum(second);
  const long long magnitude = warp_max(__double_as_longlong(fabs(double(largest))));
  if (lane() == 0) {
    fingerprints[row] = first, fingerprints[n_rows + row] = second;
    magnitudes[row] = __longlong_as_double(magnitude);
  }
}
