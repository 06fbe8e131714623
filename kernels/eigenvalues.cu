// The eigenvalues, in rising order, of symmetric matrices with a Frobenius norm of at most 1.
//
// A block serves a matrix, and a thread a column. Householder reflections make the matrix
// tridiagonal, in place. Then thread c finds eigenvalue c by bisection, counting those below a
// trial value by the signs of the pivots (Sturm). Every thread takes the few scalar products for
// itself, which costs no more than its column does, and needs no reduction.

#include "twofold.cuh"

extern __shared__ float shared[];  // four vectors of Real

constexpr float TINY = 0x1p-60f;
constexpr int AHEAD = 8;  // entries that a thread loads before it stores any, so the loads overlap

template <typename Real>
__global__ void eigenvalues(double* matrices, int n, double* __restrict__ values) {
  Real* x = reinterpret_cast<Real*>(shared);
  Real *p = x + n, *diagonal = p + n, *squared_off = diagonal + n;

  const int c = threadIdx.x;
  double* given = matrices + (long long)blockIdx.x * n * n + c;
  Real* column = reinterpret_cast<Real*>(given);  // both types take eight bytes
  for (int r = 0; r < n && c < n; ++r) column[r * n] = Real(given[r * n]);

  for (int j = 0; j < n; ++j) {
    const bool is_mine = j < c && c < n;
    if (is_mine) x[c] = column[j * n];
    __syncthreads();
    Real norm = 0.0f;
    for (int r = j + 1; r < n; ++r) norm = norm + x[r] * x[r];
    if (c == j) diagonal[j] = column[j * n], squared_off[j] = norm;

    // The reflection is I - uu'/h, where u is x but for its first entry.
    const bool reflects = is_mine && float(norm) > TINY * TINY;
    Real first = 0.0f, h = 1.0f;
    auto u = [&](int r) { return r == j + 1 ? first : x[r]; };
    if (reflects) {
      const Real shift = float(x[j + 1]) < 0 ? -sqrt(norm) : sqrt(norm);
      first = x[j + 1] + shift, h = first * shift;
      Real sum = 0.0f;
      for (int r = j + 1; r < n; ++r) sum = sum + column[r * n] * u(r);
      p[c] = sum / h;
    }
    __syncthreads();
    if (reflects) {
      Real overlap = 0.0f;
      for (int r = j + 1; r < n; ++r) overlap = overlap + p[r] * u(r);
      const Real own = u(c), rest = p[c] - overlap / h * own;
      for (int top = j + 1; top < n; top += AHEAD) {
        Real loaded[AHEAD];
#pragma unroll
        for (int i = 0; i < AHEAD; ++i) loaded[i] = column[(top + i < n ? top + i : top) * n];
#pragma unroll
        for (int i = 0; i < AHEAD; ++i) {
          if (const int r = top + i; r < n) column[r * n] = loaded[i] - (u(r) * rest + p[r] * own);
        }
      }
    }
    __syncthreads();
  }
  if (c >= n) return;

  Real trial = 0.0f;
  for (float step = 0.5f; step > 0x1p-52f; step /= 2) {
    int n_below = 0;
    Real carried = 0.0f;
    for (int r = 0; r < n; ++r) {
      Real pivot = diagonal[r] - trial - carried;
      if (fabsf(float(pivot)) < TINY) pivot = -TINY;
      n_below += float(pivot) < 0;
      carried = squared_off[r] / pivot;
    }
    trial = trial + Real(n_below > c ? -step : step);
  }
  values[(long long)blockIdx.x * n + c] = double(trial);
}
