// Enough of CUDA to run the kernels' unmodified source on a CPU.
//
// Each thread of a block is a fiber, which runs until a barrier or a shuffle. A warp runs as far
// as it can before the next one starts, so a missing barrier gives a wrong result in at least one
// of the two thread orders.

#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <ucontext.h>

#define __global__
#define __device__
#define __shared__ thread_local

struct { unsigned x; } threadIdx, blockIdx, blockDim;

constexpr int SHARED_BYTES = 48 * 1024;
alignas(8) thread_local float shared[2 * SHARED_BYTES / 4];  // the upper half catches overruns

namespace emulator {

enum State { READY, AT_SHUFFLE, AT_BARRIER, DONE };
enum Status { OK, DIVERGENT_SHUFFLE, DIVERGENT_BARRIER, SHARED_OVERRUN, WRONG_ARGUMENT };

struct Fiber {
  jmp_buf context;
  State state;
  bool started;
  unsigned long long posted, visible;  // what it offers to a shuffle, before and after release
  char stack[64 * 1024];
};

static Fiber fibers[1024];
static jmp_buf scheduler;
static void (*body)();
static bool votes, verdict;

__attribute__((noinline)) static void pause(State state) {
  Fiber& self = fibers[threadIdx.x];
  self.state = state;
  if (!_setjmp(self.context)) _longjmp(scheduler, 1);
}

static void fiber_main() {
  for (;;) body(), pause(DONE);
}

__attribute__((noinline)) static void resume(unsigned thread) {
  Fiber& fiber = fibers[threadIdx.x = thread];
  if (_setjmp(scheduler)) return;
  if (fiber.started) _longjmp(fiber.context, 1);
  fiber.started = true;
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack.ss_sp = fiber.stack;
  start.uc_stack.ss_size = sizeof fiber.stack;
  makecontext(&start, fiber_main, 0);
  setcontext(&start);
}

static unsigned count(unsigned first, unsigned n, State state) {
  unsigned total = 0;
  for (unsigned i = first; i < first + n; ++i) total += fibers[i].state == state;
  return total;
}

static Status run_block(bool backwards) {
  const unsigned n = blockDim.x;
  for (;;) {
    for (unsigned i = 0; i < n; ++i) fibers[i].state = READY;
    for (unsigned offset = 0; offset < n; offset += 32) {
      const unsigned first = backwards ? n - 32 - offset : offset;
      for (;;) {
        for (unsigned i = 0; i < 32; ++i) resume(first + (backwards ? 31 - i : i));
        const unsigned shuffling = count(first, 32, AT_SHUFFLE);
        if (shuffling == 0) break;
        if (shuffling < 32) return DIVERGENT_SHUFFLE;
        for (unsigned i = first; i < first + 32; ++i) fibers[i].visible = fibers[i].posted;
      }
    }
    if (count(0, n, DONE) == n) return OK;
    if (count(0, n, AT_BARRIER) < n) return DIVERGENT_BARRIER;
    verdict = votes, votes = false;
  }
}

static void* function;
static const char *packed, *cursor;

template <typename T>
T next_argument() {
  T value;
  memcpy(&value, cursor, sizeof value);
  cursor += sizeof value;
  return value;
}

// `arguments` are packed end to end, and `sizes` says how long each is.
template <typename... Parameters>
Status launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, int shared_bytes,
              bool backwards, const char* arguments, const int* sizes) {
  int position = 0;
  if (!((sizes[position++] == sizeof(Parameters)) && ...) || sizes[position]) return WRONG_ARGUMENT;

  struct Call {
    Call(void (*kernel)(Parameters...), Parameters... values) { kernel(values...); }
  };
  function = (void*)kernel, packed = arguments;
  body = [] {
    cursor = packed;
    Call{(decltype(kernel))function, next_argument<Parameters>()...};  // braces fix the order
  };

  for (Fiber& fiber : fibers) fiber.started = false;
  blockDim.x = threads;
  unsigned char* bytes = (unsigned char*)shared;
  memset(bytes, 0xff, sizeof shared);
  for (unsigned block = 0; block < blocks; ++block) {
    blockIdx.x = backwards ? blocks - 1 - block : block;
    memset(bytes, 0xff, shared_bytes);  // NaN until written
    if (const Status status = run_block(backwards)) return status;
  }
  for (unsigned i = shared_bytes; i < sizeof shared; ++i) {
    if (bytes[i] != 0xff) return SHARED_OVERRUN;
  }
  return OK;
}

template <typename To, typename From>
To reinterpret(From from) {
  To to{};
  memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

}  // namespace emulator

inline int __syncthreads_or(int vote) {
  emulator::votes |= vote;
  emulator::pause(emulator::AT_BARRIER);
  return emulator::verdict;
}

inline void __syncthreads() { __syncthreads_or(0); }

template <typename T>
T __shfl_sync(unsigned, T value, int lane) {
  using namespace emulator;
  fibers[threadIdx.x].posted = reinterpret<unsigned long long>(value);
  pause(AT_SHUFFLE);
  return reinterpret<T>(fibers[threadIdx.x / 32 * 32 + lane].visible);
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int flip) {
  return __shfl_sync(mask, value, threadIdx.x % 32 ^ flip);
}

inline int atomicAdd(int* counter, int step) { return (*counter += step) - step; }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double __longlong_as_double(long long x) { return emulator::reinterpret<double>(x); }
inline long long __double_as_longlong(double x) { return emulator::reinterpret<long long>(x); }

inline float __uint_as_float(unsigned x) { return emulator::reinterpret<float>(x); }
inline unsigned __float_as_uint(float x) { return emulator::reinterpret<unsigned>(x); }

inline float __fmul_rn(float a, float b) {
  volatile float product = a * b;
  return product;
}

inline double __dmul_rn(double a, double b) {
  volatile double product = a * b;
  return product;
}
