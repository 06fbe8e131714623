// Folds n further candidates for each query, such as FAISS finds in a block of rows, into its list
// of its k best rows. A block of threads serves a query.

#include "shortlist.cuh"

template <typename Real>
__global__ void merge_nearest(const Real* __restrict__ scores, const long long* __restrict__ rows,
                              int n, int first_row, int k, Real* __restrict__ best_scores,
                              long long* __restrict__ best_rows) {
  const long long query = blockIdx.x;
  scores += query * n, rows += query * n;
  keep_best(
      n, [=](int i) { return scores[i]; }, [=](int i) { return first_row + int(rows[i]); }, k,
      best_scores + query * k, best_rows + query * k);
}
