// The matrix of squared distances within each set of n rows, gathered from the points.
//
// A block computes one TILE x TILE tile on or above the diagonal of one set's matrix, and mirrors
// it. It stages both groups of rows in shared memory, TILE columns at a time, as scaled offsets
// from the set's first row. A thread owns one column of the tile and every GROUPS-th row.
// The sums are float64 because SSV1 inverts these matrices when they are all but singular.

#include "rows.cuh"

constexpr int TILE = 32;
constexpr int THREADS = 256;
constexpr int GROUPS = THREADS / TILE;

template <typename T>
__global__ void local_distances(Rows<T> rows, const long long* __restrict__ index, int n,
                                const double* __restrict__ scales, double* __restrict__ squared) {
  __shared__ double staged[2][TILE][TILE + 1];  // padded against bank conflicts

  const int tiles = (n + TILE - 1) / TILE;
  const long long set = blockIdx.x / (tiles * tiles);
  const int top = blockIdx.x / tiles % tiles * TILE;
  const int left = blockIdx.x % tiles * TILE;
  if (top > left) return;

  const long long* members = index + set * n;
  const double scale = scales[set];
  const int x = threadIdx.x % TILE, y = threadIdx.x / TILE;

  double sums[TILE / GROUPS] = {};
  for (long long start = 0; start < rows.n_columns; start += TILE) {
    for (int i = y; i < 2 * TILE; i += GROUPS) {
      const int member = i < TILE ? top + i : left + i - TILE;
      const bool inside = member < n && start + x < rows.n_columns;
      staged[i / TILE][i % TILE][x] =
          inside ? rows.offset(members[member], members[0], start + x) * scale : 0.0;
    }
    __syncthreads();
#pragma unroll 4
    for (int column = 0; column < TILE; ++column) {
#pragma unroll
      for (int i = 0; i < TILE / GROUPS; ++i) {
        const double step = staged[0][y + i * GROUPS][column] - staged[1][x][column];
        sums[i] += step * step;
      }
    }
    __syncthreads();
  }

  double* matrix = squared + set * n * n;
#pragma unroll
  for (int i = 0; i < TILE / GROUPS; ++i) {
    const long long a = top + y + i * GROUPS, b = left + x;
    if (a <= b && b < n) matrix[a * n + b] = matrix[b * n + a] = sums[i];
  }
}
