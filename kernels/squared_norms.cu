// The squared length of every row of a dense block. A warp sums a row.

#include "ieee.cuh"
#include "warp.cuh"

template <typename T, typename Sum>
__global__ void squared_norms(const T* __restrict__ block, long long n_rows, long long n_columns,
                              Sum* __restrict__ norms) {
  const long long row = grid_warp();
  if (row >= n_rows) return;

  Sum sum = 0;
  for (long long column = lane(); column < n_columns; column += WARP) {
    const Sum x = Sum(block[row * n_columns + column]);
    sum += x * x;
  }
  sum = warp_sum(sum);
  if (lane() == 0) norms[row] = sum;
}
