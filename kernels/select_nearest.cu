// Folds one tile of query-by-row products into each query's list of its k best rows.
//
// A block serves a query. Its threads turn products into scores, |x|^2 + |y|^2 - 2 x.y, and append those
// that beat the k-th best so far to a shortlist in shared memory. When the next chunk might not
// fit, a bitonic sort cuts the shortlist back to k and tightens the threshold. Few scores pass
// after the first chunks, so the kernel is little more than one read of the tile.

constexpr int THREADS = 256;
constexpr int CHUNK = 4 * THREADS;
constexpr int MAX_K = 1024;
constexpr int CAPACITY = MAX_K + CHUNK;  // a power of two

template <typename Real>
struct Shortlist {
  Real scores[CAPACITY];
  int rows[CAPACITY];
  int count;

  // Keeps the k smallest, in order. The whole block calls it, straight after a barrier.
  __device__ void cut(int k) {
    const int n = count;
    for (int run = 2; run < 2 * n; run *= 2) {
      for (int gap = run / 2; gap > 0; gap /= 2) {
        for (int a = threadIdx.x; a < n; a += THREADS) {
          // Each merge starts by mirroring its run, so every exchange points the same way and
          // the entries that a power of two would add can be left out.
          const int b = a ^ (gap == run / 2 ? run - 1 : gap);
          if (a < b && b < n && scores[b] < scores[a]) {
            const Real score = scores[a];
            const int row = rows[a];
            scores[a] = scores[b], rows[a] = rows[b];
            scores[b] = score, rows[b] = row;
          }
        }
        __syncthreads();
      }
    }
    __syncthreads();
    if (threadIdx.x == 0) count = k;
    __syncthreads();
  }
};

template <typename Real>
__global__ void select_nearest(const Real* __restrict__ products, long long stride,
                               const Real* __restrict__ query_norms, const Real* __restrict__ norms,
                               int n_rows, int first_row, int k, Real* __restrict__ best_scores,
                               long long* __restrict__ best_rows) {
  __shared__ Shortlist<Real> list;

  const long long query = blockIdx.x;
  const Real own = query_norms[query];
  products += query * stride;
  best_scores += query * k;
  best_rows += query * k;

  for (int i = threadIdx.x; i < k; i += THREADS) {
    list.scores[i] = best_scores[i];
    list.rows[i] = int(best_rows[i]);
  }
  if (threadIdx.x == 0) list.count = k;
  __syncthreads();
  list.cut(k);

  for (int start = 0; start < n_rows; start += CHUNK) {
    const Real threshold = list.scores[k - 1];
    Real scores[CHUNK / THREADS];
#pragma unroll
    for (int i = 0; i < CHUNK / THREADS; ++i) {
      const int row = start + i * THREADS + threadIdx.x;
      scores[i] = row < n_rows ? own + norms[row] - 2 * products[row] : threshold;
    }
    bool crowded = false;
#pragma unroll
    for (int i = 0; i < CHUNK / THREADS; ++i) {
      if (scores[i] < threshold) {
        const int slot = atomicAdd(&list.count, 1);
        list.scores[slot] = scores[i];
        list.rows[slot] = first_row + start + i * THREADS + threadIdx.x;
        crowded = slot >= MAX_K;
      }
    }
    if (__syncthreads_or(crowded)) list.cut(k);
  }
  list.cut(k);

  for (int i = threadIdx.x; i < k; i += THREADS) {
    best_scores[i] = list.scores[i];
    best_rows[i] = list.rows[i];
  }
}
