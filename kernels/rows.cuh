// The user's matrix as the kernels see it: in place, in any dtype and with any strides.

#include "ieee.cuh"
#include "twofold.cuh"

// A factor in both precisions.
struct Factor {
  double wide;
  Twofold narrow;

  Factor() = default;
  __device__ Factor(double x) : wide(x), narrow(x) {}
  __device__ bool suits_floats() const { return 0x1p-40f < narrow.high && narrow.high < 0x1p+40f; }
};

struct Row {
  long long number;
  Factor weight;
};

template <typename T>
struct Rows {
  const T* data;          // null for rows of zeros
  const double* weights;  // a factor for each row, or null
  long long row_stride;   // in elements
  long long column_stride;
  long long n_columns;

  __device__ T at(long long row, long long column) const {
    return data ? data[row * row_stride + column * column_stride] : T{};
  }

  __device__ Row operator[](long long row) const { return {row, weights ? weights[row] : 1.0}; }
};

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

// Whether a float holds every value of a type.
template <typename T>
constexpr bool FITS_FLOAT = sizeof(T) <= 2;
template <>
constexpr bool FITS_FLOAT<Float32> = true;

// The scaled offset of one row from another, a column at a time.
template <typename T>
struct Offset {
  Rows<T> rows, others;
  Row row, origin;
  Factor scale;

  __device__ void read(long long column, double& x) const {
    const T a = rows.at(row.number, column), b = others.at(origin.number, column);
    // __dmul_rn is never fused into the subtraction that follows, so equal rows cancel exactly.
    auto weigh = [](T value, Row of) { return __dmul_rn(double(value), of.weight.wide); };
    x = scale.wide * (rows.weights ? weigh(a, row) - weigh(b, origin) : subtract(a, b));
  }

  // Only extreme scales, and dtypes wider than a float, need float64 here.
  __device__ void read(long long column, Twofold& x) const {
    if (FITS_FLOAT<T> && scale.suits_floats() && row.weight.suits_floats() &&
        origin.weight.suits_floats()) {
      const float a = float(rows.at(row.number, column));
      const float b = float(others.at(origin.number, column));
      x = rows.weights ? row.weight.narrow * a - origin.weight.narrow * b : exact_sum(a, -b);
      x = x * scale.narrow;
      if (fabsf(x.high) < 0x1p+120f) return;
    }
    double wide;
    read(column, wide);
    x = Twofold(fmin(fmax(wide, -0x1p+120), 0x1p+120));
  }

  template <typename Real>
  __device__ Real at(long long column) const {
    Real x;
    read(column, x);
    return x;
  }
};
