// The user's matrix as the kernels see it: in place, in any dtype and with any strides.

// An IEEE 754 number, decoded from its bits. Hardware conversion would flush float32 subnormals
// (CuPy compiles with -ftz=true), and the 16-bit types would need the toolkit's headers.
template <typename Bits, int FRACTION>
struct Ieee {
  Bits bits;

  __device__ explicit operator double() const {
    constexpr int SIGN = 8 * sizeof(Bits) - 1;
    constexpr long long TOP_EXPONENT = (1LL << (SIGN - FRACTION)) - 1;
    constexpr long long BIAS = TOP_EXPONENT / 2;
    const long long magnitude = bits & ((1LL << SIGN) - 1);
    const long long special = magnitude >> FRACTION == TOP_EXPONENT ? 0x7ffLL << 52 : 0;
    // Line the fields up with a double's, then make up the difference between the two biases.
    const double value = __longlong_as_double(magnitude << (52 - FRACTION) | special) *
                         __longlong_as_double((2046 - BIAS) << 52);
    return bits >> SIGN ? -value : value;
  }
};

using Float16 = Ieee<unsigned short, 10>;
using Bfloat16 = Ieee<unsigned short, 7>;
using Float32 = Ieee<unsigned int, 23>;

// Subtracts in float64, except for 64-bit integers, whose low digits it would lose.
template <typename T>
__device__ double subtract(T a, T b) { return double(a) - double(b); }

__device__ inline double subtract(unsigned long long a, unsigned long long b) {
  return a >= b ? double(a - b) : -double(b - a);
}

__device__ inline double subtract(long long a, long long b) {
  constexpr unsigned long long SIGN = 1ULL << 63;  // flipping it keeps order and differences
  return subtract(a ^ SIGN, b ^ SIGN);
}

// Stands for the zero vector where a row number is expected.
[[maybe_unused]] constexpr long long ZERO_ROW = -1;

template <typename T>
struct Rows {
  const T* data;
  const double* weights;  // a factor for each row, or null
  long long row_stride;   // in elements
  long long column_stride;
  long long n_columns;

  __device__ T at(long long row, long long column) const {
    return data[row * row_stride + column * column_stride];
  }

  __device__ double value(long long row, long long column) const {
    // __dmul_rn is never fused into the subtraction that follows, so equal rows cancel exactly.
    return weights ? __dmul_rn(double(at(row, column)), weights[row]) : double(at(row, column));
  }

  __device__ double offset(long long row, long long origin, long long column) const {
    if (origin == ZERO_ROW) return value(row, column);
    if (weights) return value(row, column) - value(origin, column);
    return subtract(at(row, column), at(origin, column));
  }
};
