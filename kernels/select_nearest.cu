// Folds one tile of query-by-row products into each query's list of its k best rows.
// A block serves a query, and scores a row by |x|^2 + |y|^2 - 2 x.y.

#include "shortlist.cuh"

template <typename Real>
__global__ void select_nearest(const Real* __restrict__ products, long long stride,
                               const Real* __restrict__ query_norms, const Real* __restrict__ norms,
                               int n_rows, int first_row, int k, Real* __restrict__ best_scores,
                               long long* __restrict__ best_rows) {
  const long long query = blockIdx.x;
  const Real own = query_norms[query];
  products += query * stride;
  keep_best(
      n_rows, [=](int i) { return own + norms[i] - 2 * products[i]; },
      [=](int i) { return first_row + i; }, k, best_scores + query * k, best_rows + query * k);
}
