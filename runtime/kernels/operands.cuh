// How a kernel reads and writes each of an operation's arrays, `Width` neighbours at a time.
// `Slot` is the operand's place in every list of offsets and strides.
#pragma once

namespace arrays {

template <class T, int Width>
struct alignas(Width == 1               ? alignof(T)
               : sizeof(T) * Width < 16 ? sizeof(T) * Width
                                        : 16) Pack {
  T lane[Width];
};

/// Another library's bool may be any byte.
template <class T>
__device__ T load(const T* place) {
  return *place;
}
__device__ inline bool load(const bool* place) {
  return *reinterpret_cast<const unsigned char*>(place) != 0;
}

template <int Width>
__device__ Pack<bool, Width> load(const Pack<bool, Width>* place) {
  const auto bytes = *reinterpret_cast<const Pack<unsigned char, Width>*>(place);
  Pack<bool, Width> pack;
#pragma unroll
  for (int l = 0; l < Width; ++l) pack.lane[l] = bytes.lane[l] != 0;
  return pack;
}

template <int Slot, class T>
struct In {
  static constexpr int slot = Slot;
  const T* data;

  /// With more than one lane, `step` is 0, or it is 1 and the pack is aligned.
  template <int Width, class Index>
  __device__ Pack<T, Width> fetch(Index offset, Index step) const {
    if constexpr (Width > 1) {
      if (step != 0) return load(reinterpret_cast<const Pack<T, Width>*>(data + offset));
    }
    Pack<T, Width> pack;
#pragma unroll
    for (int l = 0; l < Width; ++l) pack.lane[l] = load(data + offset);
    return pack;
  }
  template <class Index, class Lanes>
  __device__ void put(Index, const Lanes&) const {}
};

template <int Slot, class T>
struct Out {
  static constexpr int slot = Slot;
  T* data;

  template <int Width, class Index>
  __device__ Pack<T, Width> fetch(Index, Index) const {
    return {};
  }
  template <class Index, int Width>
  __device__ void put(Index offset, const Pack<T, Width>& pack) const {
    if constexpr (Width > 1) {
      *reinterpret_cast<Pack<T, Width>*>(data + offset) = pack;
    } else {
      data[offset] = pack.lane[0];
    }
  }
};

/// Gives the operation `origin` plus the offset: an element's address, or from 0, its position.
template <int Slot, class T>
struct Place {
  static constexpr int slot = Slot;
  T origin;

  template <int Width, class Index>
  __device__ Pack<T, Width> fetch(Index offset, Index step) const {
    Pack<T, Width> pack;
#pragma unroll
    for (int l = 0; l < Width; ++l) pack.lane[l] = origin + (offset + l * step);
    return pack;
  }
  template <class Index, class Lanes>
  __device__ void put(Index, const Lanes&) const {}
};

/// What a user's expression knows as `i`. It is also the only thing that indexes an `Element`.
struct Here {
  long long position;
  __device__ operator long long() const { return position; }
};

template <class T>
struct Element {
  T* address;
  __device__ T& operator[](Here) const { return *address; }
  template <class Other>
  __device__ T& operator[](Other) const {
    static_assert(sizeof(Other) == 0, "an array is indexed by i alone; pass a slice, or use take");
    return *address;
  }
};

}  // namespace arrays
