// Reductions that take a functor of the user's, or more than one input.
#include <cub/device/device_reduce.cuh>
#include <cuda/execution>
#include <cuda/iterator>

#include "peer.cuh"

namespace {

using Flat = cub::DeviceReduce;

struct AbsMax {
  __device__ f32 operator()(f32 a, f32 b) const { return fmaxf(fabsf(a), fabsf(b)); }
};

struct Fused {
  f32 min, max, sum;

  __device__ Fused operator()(f32 item) const { return {item, item, item}; }
  __device__ Fused operator()(Fused a, Fused b) const { return {fminf(a.min, b.min), fmaxf(a.max, b.max), a.sum + b.sum}; }
};

// Chan's update of the mean and the squared deviations, with the extremes and their offsets.
template <class T>
struct Stats {
  T mean, squares, min, max;
  u32 count, at_min, at_max;

  __device__ Stats operator()(Stats a, Stats b) const {
    u32 count = a.count + b.count;
    T step = b.mean - a.mean, share = count ? T(b.count) / T(count) : 0;
    bool lower = b.min < a.min || (b.min == a.min && b.at_min < a.at_min);
    bool higher = b.max > a.max || (b.max == a.max && b.at_max < a.at_max);
    return {a.mean + step * share, a.squares + b.squares + step * step * share * a.count,
            lower ? b.min : a.min, higher ? b.max : a.max,
            count, lower ? b.at_min : a.at_min, higher ? b.at_max : a.at_max};
  }
};

template <class T>
struct StatsAt {
  const T* items;
  __device__ Stats<T> operator()(u32 at) const { return {items[at], 0, items[at], items[at], 1, at, at}; }
};

template <class T>
cudaError_t stats(Call& c) {
  Stats<T> none{0, 0, INFINITY, -INFINITY, 0, 0, 0};
  return Flat::TransformReduce(SCRATCH, cuda::counting_iterator<u32>(0), (Stats<T>*)c.results, u32(c.len), none,
                               StatsAt<T>{(const T*)c.items}, none, c.stream);
}

template <class T, class Sum>
struct MaskedAt {
  const T* items;
  const u8* mask;
  u32 width, pitch;

  __device__ Sum operator()(u32 at) const {
    u32 place = at / width * pitch + at % width;
    return mask[place] ? Sum(items[place]) : Sum{};
  }
};

template <class T, class Sum>
cudaError_t masked_sum(Call& c) {
  MaskedAt<T, Sum> at{(const T*)c.items, (const u8*)c.second, u32(c.width), u32(c.len / c.lines)};
  return Flat::TransformReduce(SCRATCH, cuda::counting_iterator<u32>(0), (Sum*)c.results, u32(c.lines * c.width),
                               cuda::std::plus<>{}, at, Sum{}, c.stream);
}

// Hands CUB the scratch that Python allocated, since this overload would allocate its own.
struct Preallocated {
  Call* call;

  void* allocate(cuda::stream_ref, size_t, size_t = 0) { return call->scratch; }
  void* allocate_sync(size_t, size_t = 0) { return call->scratch; }
  void deallocate(cuda::stream_ref, void*, size_t, size_t = 0) noexcept {}
  void deallocate_sync(void*, size_t, size_t = 0) noexcept {}
  bool operator==(const Preallocated& other) const { return call == other.call; }
  bool operator!=(const Preallocated& other) const { return call != other.call; }
  [[maybe_unused]] friend void get_property(const Preallocated&, cuda::mr::device_accessible) {}
};

template <class T>
cudaError_t reproducible_sum(Call& c) {
  if (!c.scratch) {
    c.scratch_bytes = 16 << 20;
    return cudaSuccess;
  }
  auto env = cuda::std::execution::env{
      cuda::execution::require(cuda::execution::determinism::gpu_to_gpu), cuda::stream_ref{c.stream},
      cuda::std::execution::prop{cuda::mr::get_memory_resource_t{}, Preallocated{&c}}};
  return Flat::Sum((const T*)c.items, (T*)c.results, int(c.len), env);
}

const bool added[] = {
    add("absmax/f32/flat", [](Call& c) {
      return Flat::Reduce(SCRATCH, (const f32*)c.items, (f32*)c.results, u32(c.len), AbsMax{}, 0.f, c.stream);
    }),
    add("fused/f32/flat", [](Call& c) {
      Fused none{INFINITY, -INFINITY, 0};
      return Flat::TransformReduce(SCRATCH, (const f32*)c.items, (Fused*)c.results, u32(c.len), none, none, none, c.stream);
    }),
    add("stats/f32/flat", stats<f32>),
    add("stats/f64/flat", stats<f64>),
    add("maskedsum/u8/image", masked_sum<u8, u64>),
    add("maskedsum/f32/image", masked_sum<f32, f32>),
    add("exact/f32/flat", reproducible_sum<f32>),
    add("exact/f64/flat", reproducible_sum<f64>),
};

}  // namespace
