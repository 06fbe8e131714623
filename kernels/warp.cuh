// Reductions over a warp. All 32 lanes must call them, and all receive the result.

constexpr int WARP = 32;
[[maybe_unused]] constexpr unsigned ALL_LANES = 0xffffffffu;

__device__ inline int lane() { return threadIdx.x % WARP; }

// This warp's number in the whole grid.
__device__ inline long long grid_warp() {
  return ((long long)blockIdx.x * blockDim.x + threadIdx.x) / WARP;
}

template <typename T>
__device__ T warp_sum(T x) {
  for (int step = WARP / 2; step > 0; step /= 2) x += __shfl_xor_sync(ALL_LANES, x, step);
  return x;
}

template <typename T>
__device__ T warp_max(T x) {
  for (int step = WARP / 2; step > 0; step /= 2) {
    const T other = __shfl_xor_sync(ALL_LANES, x, step);
    x = other > x ? other : x;
  }
  return x;
}
