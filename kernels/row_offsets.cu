// Gathers rows into a dense block: measured from one row, scaled, and clamped to +-limit.
// A warp writes a row.

#include "rows.cuh"
#include "warp.cuh"

template <typename T, typename Real>
__global__ void row_offsets(Rows<T> rows, const long long* __restrict__ index, long long count,
                            long long origin, double scale, double limit,
                            Real* __restrict__ offsets) {
  const long long i = grid_warp();
  if (i >= count) return;

  const long long row = index[i];
  for (long long column = lane(); column < rows.n_columns; column += WARP) {
    const double x = rows.offset(row, origin, column) * scale;
    offsets[i * rows.n_columns + column] = Real(fmin(fmax(x, -limit), limit));
  }
}
