// IEEE 754 numbers, decoded from their bits. Hardware conversion would flush float32 subnormals
// (CuPy compiles with -ftz=true), and the 16-bit types would need the toolkit's headers.

template <typename Bits, int FRACTION>
struct Ieee {
  Bits bits;

  static constexpr int SIGN = 8 * sizeof(Bits) - 1;
  static constexpr int TOP_EXPONENT = (1 << (SIGN - FRACTION)) - 1;
  static constexpr int BIAS = TOP_EXPONENT / 2;

  __device__ unsigned magnitude() const { return bits & ((1u << SIGN) - 1); }

  __device__ explicit operator double() const {
    const long long special = magnitude() >> FRACTION == TOP_EXPONENT ? 0x7ffLL << 52 : 0;
    // Line the fields up with a double's, then make up the difference between the two biases.
    const double value = __longlong_as_double((long long)magnitude() << (52 - FRACTION) | special) *
                         __longlong_as_double((2046LL - BIAS) << 52);
    return bits >> SIGN ? -value : value;
  }

  // For finite numbers.
  __device__ explicit operator float() const {
    float value = __uint_as_float((magnitude() << (23 - FRACTION)) + ((127 - BIAS) << 23));
    // A subnormal float16 was just read with a leading one that it lacks.
    if (BIAS < 127 && magnitude() >> FRACTION == 0) value = 2 * value - 0x1p-14f;
    return bits >> SIGN ? -value : value;
  }
};

using Float16 = Ieee<unsigned short, 10>;
using Bfloat16 = Ieee<unsigned short, 7>;
using Float32 = Ieee<unsigned int, 23>;

// Rounds a number that is within range to the nearest float16, or to zero if that is subnormal.
__device__ inline Float16 to_float16(float x) {
  const unsigned bits = __float_as_uint(x), magnitude = bits & 0x7fffffff;
  const unsigned rounded = (magnitude - ((127 - Float16::BIAS) << 23) + (1 << 12)) >> 13;
  return {(unsigned short)(fabsf(x) < 0x1p-14f ? 0 : (bits >> 16 & 0x8000) | rounded)};
}
