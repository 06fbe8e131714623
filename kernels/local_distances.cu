// The matrix of squared distances within each set of n rows, gathered from the points.
//
// A block computes one TILE x TILE tile on or above the diagonal of one set's matrix, and mirrors
// it. It stages both groups of rows in shared memory, DEPTH columns at a time, as scaled
// offsets from the set's first row. A thread owns SIDE x SIDE sums, which share their loads.
// The sums are as precise as `Real`: SSV1 inverts these matrices when they are all but singular.

#include "rows.cuh"

constexpr int TILE = 32;
constexpr int THREADS = 64;
constexpr int SIDE = 4;
constexpr int DEPTH = 32;
constexpr int GRID = TILE / SIDE;  // threads along each edge of the tile

// Offsets of more than float precision are rounded only once they are known.
template <typename Real>
struct Reading { using Type = Real; };
template <>
struct Reading<float> { using Type = Twofold; };

template <typename T, typename Real, typename Out>
__global__ void local_distances(Rows<T> rows, const long long* __restrict__ index, int n,
                                const double* __restrict__ scales, Out* __restrict__ squared) {
  __shared__ Real staged[DEPTH][2 * TILE + 1];  // padded against bank conflicts
  __shared__ Row both[2 * TILE];

  const int tiles = (n + TILE - 1) / TILE;
  const long long set = blockIdx.x / (tiles * tiles);
  const int top = blockIdx.x / tiles % tiles * TILE;
  const int left = blockIdx.x % tiles * TILE;
  if (top > left) return;

  const long long* members = index + set * n;
  const int member = threadIdx.x < TILE ? top + threadIdx.x : left + threadIdx.x - TILE;
  both[threadIdx.x] = rows[members[member < n ? member : 0]];
  __syncthreads();
  Offset<T> offset{rows, rows, {}, rows[members[0]], scales[set]};
  const int x = threadIdx.x % GRID, y = threadIdx.x / GRID;

  Real sums[SIDE][SIDE] = {};
  for (long long start = 0; start < rows.n_columns; start += DEPTH) {
    const int depth = rows.n_columns - start < DEPTH ? rows.n_columns - start : DEPTH;
    if (const int column = threadIdx.x % DEPTH; column < depth) {
#pragma unroll 4
      for (int i = threadIdx.x / DEPTH; i < 2 * TILE; i += THREADS / DEPTH) {
        offset.row = both[i];
        staged[column][i] = Real(offset.template at<typename Reading<Real>::Type>(start + column));
      }
    }
    __syncthreads();
    for (int column = 0; column < depth; ++column) {
#pragma unroll
      for (int i = 0; i < SIDE * SIDE; ++i) {
        const Real* line = staged[column];
        const Real step = line[y + i / SIDE * GRID] - line[TILE + x + i % SIDE * GRID];
        sums[i / SIDE][i % SIDE] = sums[i / SIDE][i % SIDE] + step * step;
      }
    }
    __syncthreads();
  }

  Out* matrix = squared + set * n * n;
#pragma unroll
  for (int i = 0; i < SIDE * SIDE; ++i) {
    const long long a = top + y + i / SIDE * GRID, b = left + x + i % SIDE * GRID;
    if (a <= b && b < n) matrix[a * n + b] = matrix[b * n + a] = Out(sums[i / SIDE][i % SIDE]);
  }
}
