#pragma once

#ifndef __CUDACC_RTC__  // NVRTC has it built in.
namespace std {

template <class T>
class initializer_list {
 public:
  using value_type = T;
  constexpr initializer_list() noexcept = default;
  constexpr const T* begin() const noexcept { return first_; }
  constexpr const T* end() const noexcept { return first_ + size_; }
  constexpr size_t size() const noexcept { return size_; }

 private:
  const T* first_ = nullptr;
  size_t size_ = 0;
};

}  // namespace std
#endif
