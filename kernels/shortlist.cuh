// Improves one query's list of its k best rows with n further scores. A block of threads calls it.
//
// The threads append the scores that beat the k-th best so far to a shortlist in shared memory.
// When the next chunk might not fit, a bitonic sort cuts the shortlist back to k and tightens the
// threshold. Few scores pass after the first chunks, so this is little more than one read of them.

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

// `score_of(i)` and `row_of(i)` give the i-th offer. The list comes back in order.
template <typename Real, typename ScoreOf, typename RowOf>
__device__ void keep_best(int n, ScoreOf score_of, RowOf row_of, int k, Real* best_scores,
                          long long* best_rows) {
  __shared__ Shortlist<Real> list;

  for (int i = threadIdx.x; i < k; i += THREADS) {
    list.scores[i] = best_scores[i];
    list.rows[i] = int(best_rows[i]);
  }
  if (threadIdx.x == 0) list.count = k;
  __syncthreads();
  list.cut(k);

  for (int start = 0; start < n; start += CHUNK) {
    const Real threshold = list.scores[k - 1];
    Real scores[CHUNK / THREADS];
#pragma unroll
    for (int i = 0; i < CHUNK / THREADS; ++i) {
      const int offer = start + i * THREADS + threadIdx.x;
      scores[i] = offer < n ? score_of(offer) : threshold;
    }
    bool crowded = false;
#pragma unroll
    for (int i = 0; i < CHUNK / THREADS; ++i) {
      if (scores[i] < threshold) {
        const int slot = atomicAdd(&list.count, 1);
        list.scores[slot] = scores[i];
        list.rows[slot] = row_of(start + i * THREADS + threadIdx.x);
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
