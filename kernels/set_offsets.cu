// The scaled offsets of the n rows in each set from the set's first row. A warp writes a row.

#include "rows.cuh"
#include "warp.cuh"

template <typename T>
__global__ void set_offsets(Rows<T> rows, const long long* __restrict__ index, long long count,
                            int n, const double* __restrict__ scales,
                            double* __restrict__ offsets) {
  const long long i = grid_warp(), set = i / n;
  if (i >= count) return;

  const Offset<T> offset{rows, rows, rows[index[i]], rows[index[set * n]], scales[set]};
  for (long long column = lane(); column < rows.n_columns; column += WARP) {
    offsets[i * rows.n_columns + column] = offset.template at<double>(column);
  }
}
