// Squared radii of the smallest balls around the first `smallest`, `smallest` + 1, ... points of
// each set, from its squared distances D alone.
//
// The squared radius is the maximum of a'Da / 2 over weights a >= 0 that sum to one. The gradient
// Da ranks the points by distance from the weighted centre, and each step moves the best amount
// of weight from the nearest point that has any to the farthest point of all.
//
// A block is one warp and solves one size of one set, with a and Da in shared memory. A lane
// touches only every 32nd point's entries, so the steps need no barrier.

#include "warp.cuh"

struct Candidate {
  float value;
  int point;

  __device__ void offer(float other_value, int other_point) {
    if (other_value > value || (other_value == value && other_point < point)) {
      value = other_value, point = other_point;
    }
  }

  __device__ void poll_warp() {
    for (int step = WARP / 2; step > 0; step /= 2) {
      const float other_value = __shfl_xor_sync(ALL_LANES, value, step);
      offer(other_value, __shfl_xor_sync(ALL_LANES, point, step));
    }
  }
};

__global__ void ball_radii(const float* __restrict__ squared, int n, int smallest,
                           float tolerance, int max_steps, float* __restrict__ radii) {
  extern __shared__ float shared[];
  float* weights = shared;
  float* gradient = shared + n;

  const int n_sizes = n - smallest + 1;
  const int size = smallest + blockIdx.x % n_sizes;
  const float* matrix = squared + (long long)(blockIdx.x / n_sizes) * n * n;

  // Start half way between the first point and the last, which lies farthest from it.
  for (int i = lane(); i < size; i += WARP) {
    weights[i] = i == 0 || i == size - 1 ? 0.5f : 0.0f;
    gradient[i] = 0.5f * (matrix[i] + matrix[(size - 1LL) * n + i]);
  }
  float radius = 0.25f * matrix[size - 1];

  for (int step = 0; step < max_steps; ++step) {
    Candidate far = {-1.0f, 0}, near = {-3e38f, 0};
    for (int i = lane(); i < size; i += WARP) {
      far.offer(gradient[i], i);
      if (weights[i] > 0) near.offer(-gradient[i], i);
    }
    far.poll_warp();
    near.poll_warp();
    // The farthest point's squared distance from the centre is far.value - radius.
    if (far.value <= (2 + tolerance) * radius) break;

    const float* to_far = matrix + (long long)far.point * n;
    const float* to_near = matrix + (long long)near.point * n;
    const int owner = near.point % WARP;
    const float available =
        __shfl_sync(ALL_LANES, lane() == owner ? weights[near.point] : 0.0f, owner);
    const float slope = far.value + near.value, span = to_far[near.point];
    const float moved = fminf(available, slope / (2 * span));

    radius += moved * (slope - moved * span);
    for (int i = lane(); i < size; i += WARP) {
      gradient[i] += moved * (to_far[i] - to_near[i]);
      weights[i] += i == far.point ? moved : i == near.point ? -moved : 0.0f;
    }
  }
  if (lane() == 0) radii[blockIdx.x] = radius;
}
