// Distances from others[origins[i]] to each of the `width` rows in index[i], from coordinate
// differences. A warp measures a pair.

#include "rows.cuh"
#include "warp.cuh"

template <typename Real, typename T>
__device__ double sum_of_squares(const Offset<T>& offset) {
  Real sum = 0.0f;
  for (long long column = lane(); column < offset.rows.n_columns; column += WARP) {
    const Real x = offset.template at<Real>(column);
    sum = sum + x * x;
  }
  return warp_sum(double(sum));
}

template <typename T, typename Real>
__global__ void pair_distances(Rows<T> rows, const long long* __restrict__ index, Rows<T> others,
                               const long long* __restrict__ origins, long long n_pairs,
                               long long width, double* __restrict__ distances) {
  const long long pair = grid_warp();
  if (pair >= n_pairs) return;
  const long long origin = origins ? origins[pair / width] : 0;
  Offset<T> offset{rows, others, rows[index[pair]], others[origin], 1.0};
  double sum = sum_of_squares<Real>(offset);

  // Pairs beyond the range of floats, or too close for weights of 46 bits, are measured again.
  const double least = rows.weights ? 0x1p-14 : 0x1p-60;
  if (!(least < sum && sum < 0x1p+120)) sum = sum_of_squares<double>(offset);
  // And rescaled, if float64 data have taken even those squares out of range.
  if (!(0x1p-960 < sum && sum < 0x1p+1000)) {
    offset.scale = sum < 1 ? 0x1p+600 : 0x1p-600;
    sum = sum_of_squares<double>(offset);
  }
  if (lane() == 0) distances[pair] = sqrt(sum) / offset.scale.wide;
}
