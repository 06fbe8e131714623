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
// has a condition number near 1e9, hence `Real`, which is double or Twofold.

#include "twofold.cuh"
#include "warp.cuh"

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / WARP;

// The root of the determinant of rows and columns a < b < c of P, by elimination: cofactors would
// cancel. The determinant itself could overflow a float.
template <typename Real>
__device__ Real root_of_minor(const Real* P, long long n, int a, int b, int c) {
  const Real aa = P[a * n + a], ab = P[a * n + b], ac = P[a * n + c];
  const Real b_over_a = ab / aa;
  const Real bb = P[b * n + b] - b_over_a * ab;
  const Real bc = P[b * n + c] - b_over_a * ac;
  const Real cc = P[c * n + c] - ac / aa * ac - bc / bb * bc;
  return float(bb) > 0 && float(cc) > 0 ? sqrt(aa * bb) * sqrt(cc) : Real(0.0f);
}

template <typename Real>
__global__ void large_simplex_volumes(const double* __restrict__ squared, int n, int smallest,
                                      const int* __restrict__ omitted, int n_simplices,
                                      double* workspace, double* __restrict__ log_volumes) {
  __shared__ double warp_sums[WARPS];

  const long long set = blockIdx.x, area = (long long)n * n;
  const int warp = threadIdx.x / WARP;
  squared += set * area;
  log_volumes += set * (n - smallest + 1);
  Real* work = reinterpret_cast<Real*>(workspace + 2 * set * area);  // either takes eight bytes
  Real* P = work + area;

  for (long long i = warp; i < n; i += WARPS) {
    for (int c = lane(); c < n; c += WARP) {
      const double gram = 0.5 * (squared[i] + squared[c] - squared[i * n + c]);
      work[i * n + c] = Real(c >= i ? gram : c == 0 ? -1.0 : 0.0);  // edge i is point i - point 0
      P[i * n + c] = 0.0f;
    }
  }
  __syncthreads();

  double log_determinant = 0;
  for (int j = 1; j < n; ++j) {
    const Real* pivot_row = work + (long long)j * n;
    const Real inverse_pivot = Real(1.0f) / pivot_row[j];
    auto coefficient = [&](int c) { return c == j ? Real(1.0f) : pivot_row[c]; };
    if (threadIdx.x == 0) log_determinant += log(double(pivot_row[j]));

    for (long long i = warp; i < n; i += WARPS) {
      const Real share = coefficient(i) * inverse_pivot;
      Real *grown = P + i * n, *reduced = work + i * n;
      if (i <= j) {
        for (int c = i + lane(); c <= j; c += WARP) grown[c] = grown[c] + share * coefficient(c);
      } else {
        for (int c = lane(); c < n; c += WARP) {
          if (c <= j || c >= i) reduced[c] = reduced[c] - share * coefficient(c);
        }
      }
    }
    __syncthreads();

    const int column = j + 1 - smallest;
    if (column < 0) continue;
    const int* a = omitted + 3LL * column * n_simplices;  // `omitted` is (sizes, 3, n_simplices)
    const int *b = a + n_simplices, *c = b + n_simplices;
    Real own = 0.0f;
    for (int t = threadIdx.x; t < n_simplices; t += THREADS) {
      own = own + root_of_minor(P, n, a[t], b[t], c[t]);
    }
    double sum = warp_sum(double(own));
    if (lane() == 0) warp_sums[warp] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
      for (int other = 1; other < WARPS; ++other) sum += warp_sums[other];
      log_volumes[column] = 0.5 * log_determinant + log(sum / n_simplices);
    }
  }
}
