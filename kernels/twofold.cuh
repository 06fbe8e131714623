// Numbers of 46 bits as the sum of two floats, for cards whose float64 runs at 1/32 or 1/64.
// They have the range of a float. Kernels take either these or doubles as their type `Real`.

struct Twofold {
  float high, low;

  Twofold() = default;
  __device__ Twofold(float high, float low = 0) : high(high), low(low) {}
  __device__ explicit Twofold(double x) : high(float(x)), low(float(x - high)) {}
  __device__ explicit operator float() const { return high; }
  __device__ explicit operator double() const { return double(high) + low; }
};

// A sum and its rounding error (Knuth), and the same where `a` is known to be the larger (Dekker).
__device__ inline Twofold exact_sum(float a, float b) {
  const float sum = a + b, from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

__device__ inline Twofold renormalised(float a, float b) {
  const float sum = a + b;
  return {sum, b - (sum - a)};
}

__device__ inline Twofold operator+(Twofold a, Twofold b) {
  const Twofold sum = exact_sum(a.high, b.high);
  return renormalised(sum.high, sum.low + (a.low + b.low));
}

__device__ inline Twofold operator-(Twofold a) { return {-a.high, -a.low}; }
__device__ inline Twofold operator-(Twofold a, Twofold b) { return a + -b; }

__device__ inline Twofold operator*(Twofold a, Twofold b) {
  const float product = __fmul_rn(a.high, b.high);  // never fused into a later sum
  const float error = fmaf(a.high, b.high, -product);
  return renormalised(product, fmaf(a.high, b.low, fmaf(a.low, b.high, error)));
}

__device__ inline Twofold operator/(Twofold a, Twofold b) {
  const float quotient = a.high / b.high;
  return renormalised(quotient, (a - b * quotient).high / b.high);
}

__device__ inline Twofold sqrt(Twofold a) {
  const float root = sqrtf(a.high);
  return renormalised(root, (a - Twofold(root) * root).high / (2 * root));
}
