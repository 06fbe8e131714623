// Mean volumes, times s!, of sampled s-simplices in each set of n points, for s = 1..S at once.
//
// A block serves a set, with its squared distances in shared memory, and a thread takes a simplex
// at a time. It builds the spherical Cayley-Menger matrix (Wissel 2017, equation 3.93) an entry
// at a time inside a Cholesky factorisation that lives in registers. The edge lengths of equation
// 3.94 are multiplied into the cosines beforehand, which cancels every division by a length and
// makes pivot s the squared height of vertex s above the face before it. The running product of
// the heights is then the volume of each leading face. Only the means are written back.

#include "warp.cuh"

constexpr int THREADS = 128;

extern __shared__ float shared[];  // half the squared distances, in rows of `stride`

template <int S>
__global__ void simplex_volumes(const float* __restrict__ squared, int n, int stride,
                                const int* __restrict__ vertices, int n_simplices,
                                float* __restrict__ volumes) {
  constexpr int UNROLL = S <= 16 ? S : 1;  // a larger factor cannot stay in registers
  __shared__ float warp_sums[S][THREADS / WARP];

  const long long set = blockIdx.x;
  for (int i = threadIdx.x; i < n * n; i += THREADS) {
    shared[i / n * stride + i % n] = 0.5f * squared[set * n * n + i];
  }
  __syncthreads();

  float sums[S] = {};
  for (int simplex = threadIdx.x; simplex < n_simplices; simplex += THREADS) {
    const float* from_apex = shared + vertices[simplex] * stride;  // `vertices` has S + 1 rows
    int vertex[S];
    float to_apex[S], inverse_height[S], factor[S][S];
    float volume = 1;
#pragma unroll UNROLL
    for (int i = 0; i < S; ++i) {
      vertex[i] = vertices[(i + 1LL) * n_simplices + simplex];
      to_apex[i] = from_apex[vertex[i]];
      float pivot = 2 * to_apex[i];
#pragma unroll UNROLL
      for (int j = 0; j < S; ++j) {
        if (j >= i) continue;  // constant bounds let the loops unroll in full
        float entry = to_apex[i] + to_apex[j] - shared[vertex[i] * stride + vertex[j]];
#pragma unroll UNROLL
        for (int m = 0; m < S; ++m) {
          if (m < j) entry -= factor[i][m] * factor[j][m];
        }
        factor[i][j] = entry * inverse_height[j];
        pivot -= factor[i][j] * factor[i][j];
      }
      // Rounding can leave a flat simplex with a negative pivot, or NaN after a tiny one.
      inverse_height[i] = pivot > 0 ? rsqrtf(pivot) : 0.0f;
      volume *= pivot > 0 ? pivot * inverse_height[i] : 0.0f;
      sums[i] += volume;
    }
  }

#pragma unroll UNROLL
  for (int i = 0; i < S; ++i) {
    const float sum = warp_sum(sums[i]);
    if (lane() == 0) warp_sums[i][threadIdx.x / WARP] = sum;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < S; i += THREADS) {
    float sum = 0;
    for (int warp = 0; warp < THREADS / WARP; ++warp) sum += warp_sums[i][warp];
    volumes[set * S + i] = sum / n_simplices;
  }
}
