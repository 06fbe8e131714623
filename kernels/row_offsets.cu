// Gathers rows into a dense block: measured from one row, scaled, and clamped to +-limit.
// A warp writes a row, and pads it with zeros to `width` columns. A null index takes every row.

#include "rows.cuh"
#include "warp.cuh"

__device__ inline void store(float x, float& out) { out = x; }
__device__ inline void store(float x, Float16& out) { out = to_float16(x); }

template <typename T, typename Out>
__global__ void row_offsets(Rows<T> rows, const long long* __restrict__ index, long long count,
                            Rows<T> origin, double scale, double limit, long long width,
                            Out* __restrict__ offsets) {
  const long long i = grid_warp();
  if (i >= count) return;

  const Offset<T> offset{rows, origin, rows[index ? index[i] : i], origin[0], scale};
  const float most = float(limit);
  for (long long column = lane(); column < width; column += WARP) {
    Out& out = offsets[i * width + column];
    if (column >= rows.n_columns) {
      out = Out{};
    } else if constexpr (sizeof(Out) == 8) {
      out = fmin(fmax(offset.template at<double>(column), -limit), limit);
    } else {
      store(fminf(fmaxf(offset.template at<Twofold>(column).high, -most), most), out);
    }
  }
}
