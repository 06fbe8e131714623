// Distances from origins[i] to each of the `width` rows in index[i], from coordinate differences.
// A warp measures a pair. Null origins give the rows' lengths.

#include "rows.cuh"
#include "warp.cuh"

template <typename T>
__global__ void pair_distances(Rows<T> rows, const long long* __restrict__ origins,
                               const long long* __restrict__ index, long long n_pairs,
                               long long width, double* __restrict__ distances) {
  const long long pair = grid_warp();
  if (pair >= n_pairs) return;
  const long long row = index[pair];
  const long long origin = origins ? origins[pair / width] : ZERO_ROW;

  auto length = [&](double scale) {
    double sum = 0;
    for (long long column = lane(); column < rows.n_columns; column += WARP) {
      const double x = rows.offset(row, origin, column) * scale;
      sum += x * x;
    }
    return sqrt(warp_sum(sum)) / scale;
  };

  // Only float64 data can take the squares out of range. Those pairs are measured again, rescaled.
  double distance = length(1.0);
  if (distance > 0x1p+500) distance = length(0x1p-600);
  else if (distance < 0x1p-480) distance = length(0x1p+600);
  if (lane() == 0) distances[pair] = distance;
}
