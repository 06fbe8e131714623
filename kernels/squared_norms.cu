// The squared length of every row of a dense block. A warp sums a row.

#include "warp.cuh"

template <typename Real>
__global__ void squared_norms(const Real* __restrict__ block, long long n_rows,
                              long long n_columns, Real* __restrict__ norms) {
  const long long row = grid_warp();
  if (row >= n_rows) return;

  Real sum = 0;
  for (long long column = lane(); column < n_columns; column += WARP) {
    const Real x = block[row * n_columns + column];
    sum += x * x;
  }
  sum = warp_sum(sum);
  if (lane() == 0) norms[row] = sum;
}
