// C++ on the GPU, as CUDA or as HIP: constructors, virtual calls, a template, variables, a variadic function and printf.
// Thread t leaves 10 * (t is odd ? t * t : 2 * t) + 1003 in out[t]. The first lines stand in for the vendors' headers.

#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __constant__ __attribute__((constant))
#define __noinline__ __attribute__((noinline))

extern "C" __device__ __attribute__((weak)) void __cxa_pure_virtual() { __builtin_trap(); }

#ifdef __HIP__
#define THREAD __builtin_amdgcn_workitem_id_x()
#define printf(...) // HIP's is in its device library.
#else
#define THREAD __nvvm_read_ptx_sreg_tid_x()
extern "C" __device__ int printf(const char *, ...);
#endif

// The host may change these before a launch.
__constant__ int scale = 10;
__device__ int offset = 1;

struct Shape {
  __device__ virtual int area() const = 0;
};

struct Square : Shape {
  int side;
  __device__ explicit Square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
};

struct Strip : Shape {
  int length;
  __device__ explicit Strip(int length) : length(length) {}
  __device__ int area() const override { return 2 * length; }
};

template <typename T> __device__ __noinline__ T scaled_area(const Shape &shape) { return scale * T(shape.area()); }

// Adds an int, a double and a long, and so on in turn.
__device__ __noinline__ int sum(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  int total = 0;
  for (int i = 0; i < count; i++)
    total += i % 3 == 0   ? __builtin_va_arg(list, int)
             : i % 3 == 1 ? int(__builtin_va_arg(list, double))
                          : int(__builtin_va_arg(list, long));
  __builtin_va_end(list);
  return total;
}

extern "C" __global__ void shapes(int *out) {
  int t = THREAD;
  Square square(t);
  Strip strip(t);
  int area = t % 2 ? scaled_area<int>(square) : scaled_area<int>(strip);
  out[t] = sum(4, area, 2.5, long(offset), 1000);
  if (t == 3)
    printf("%s %d has area %.1f\n", "square", t, area / 10.0);
}
