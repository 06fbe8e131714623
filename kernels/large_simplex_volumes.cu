// Logarithms of the mean volume, times s!, of simplices that take all but three of the first
// `smallest`, `smallest` + 1, ... points of each set.
//
// By Jacobi's identity, such a simplex's squared volume is that of all the points times a 3 x 3
// minor of P, the pseudo-inverse of their centred Gram matrix. Gaussian elimination admits the
// points one at a time. Step j yields h^2, the squared height of point j above the earlier ones,
// and the affine coefficients w of that height, and P grows by ww'/h^2. So one O(n^3) elimination
// serves every size, and a simplex costs O(1).
//
// A block serves a set, with two n x n matrices in global memory, so that n has no limit. `work`
// holds the Gram matrix still to be eliminated on and above its diagonal, and the coefficients
// below it. Warps share the rows of an update, and threads share the simplices. On flat data P
// has a condition number near 1e9, hence float64.

#include "warp.cuh"

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / WARP;

// The determinant of rows and columns a < b < c of P, by elimination: cofactors would cancel.
__device__ inline double principal_minor(const double* P, long long n, int a, int b, int c) {
  const double aa = P[a * n + a], ab = P[a * n + b], ac = P[a * n + c];
  const double b_over_a = ab / aa, c_over_a = ac / aa;
  const double bb = P[b * n + b] - b_over_a * ab;
  const double bc = P[b * n + c] - b_over_a * ac;
  const double cc = P[c * n + c] - c_over_a * ac;
  return aa * (bb * cc - bc * bc);
}

__global__ void large_simplex_volumes(const double* __restrict__ squared, int n, int smallest,
                                      const int* __restrict__ omitted, int n_simplices,
                                      double* workspace, double* __restrict__ log_volumes) {
  __shared__ double warp_sums[WARPS];

  const long long set = blockIdx.x, area = (long long)n * n;
  const int warp = threadIdx.x / WARP;
  squared += set * area;
  log_volumes += set * (n - smallest + 1);
  double* work = workspace + 2 * set * area;
  double* P = work + area;

  for (long long i = warp; i < n; i += WARPS) {
    for (int c = lane(); c < n; c += WARP) {
      const double gram = 0.5 * (squared[i] + squared[c] - squared[i * n + c]);
      work[i * n + c] = c >= i ? gram : c == 0 ? -1.0 : 0.0;  // edge i is point i minus point 0
      P[i * n + c] = 0;
    }
  }
  __syncthreads();

  double log_determinant = 0;
  for (int j = 1; j < n; ++j) {
    const double* pivot_row = work + (long long)j * n;
    const double inverse_pivot = 1 / pivot_row[j];
    auto coefficient = [&](int c) { return c == j ? 1.0 : pivot_row[c]; };
    log_determinant += log(pivot_row[j]);

    for (long long i = warp; i < n; i += WARPS) {
      const double share = coefficient(i) * inverse_pivot;
      if (i <= j) {
        for (int c = i + lane(); c <= j; c += WARP) P[i * n + c] += share * coefficient(c);
      } else {
        for (int c = lane(); c < n; c += WARP) {
          if (c <= j || c >= i) work[i * n + c] -= share * coefficient(c);
        }
      }
    }
    __syncthreads();

    const int column = j + 1 - smallest;
    if (column < 0) continue;
    const int* a = omitted + 3LL * column * n_simplices;  // `omitted` is (sizes, 3, n_simplices)
    const int *b = a + n_simplices, *c = b + n_simplices;
    double sum = 0;
    for (int t = threadIdx.x; t < n_simplices; t += THREADS) {
      sum += sqrt(fmax(principal_minor(P, n, a[t], b[t], c[t]), 0.0));
    }
    sum = warp_sum(sum);
    if (lane() == 0) warp_sums[warp] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
      for (int other = 1; other < WARPS; ++other) sum += warp_sums[other];
      log_volumes[column] = 0.5 * log_determinant + log(sum / n_simplices);
    }
  }
}
