// Lets a launch use other libraries' arrays.
#pragma once

#include "foreign.h"

namespace kjit::python {

/// A launch's arrays of other libraries. They are kept until it ends. Host memory that the device
/// can't reach is copied there, and if it may be written, back.
class Guests {
 public:
  explicit Guests(const Runtime& on) : on_(on) {}

  Buffer admit(const Foreign& foreign, bool is_written) {
    // It may be memory that a noted result is still to be made from.
    if (is_written) runtime::Fusion::flush();
    const Buffer buffer = array_for(foreign, is_written).buffer();
    return foreign.is_read_only ? buffer.read_only() : buffer;
  }

  void copy_back() const {
    for (const Copy& copy : copies_) {
      if (copy.is_written) copy.array.read(copy.start, copy.bytes);
    }
  }

 private:
  struct Copy {
    Array array;
    char* start;
    std::size_t bytes;
    bool is_written;
  };

  Array array_for(const Foreign& foreign, bool is_written) {
    if (foreign.is_reached_by(on_)) {
      const bool is_captured =
          on_.stream().is_capturing() || (foreign.stream && foreign.stream->is_capturing());
      return shared_.emplace_back(foreign.wrapped(on_, !is_captured));
    }
    Array array = foreign.copied(on_);
    const Copy made{array, static_cast<char*>(foreign.address), array.buffer().bytes(), is_written};
    for (Copy& other : copies_) {
      if (made.start == other.start && made.bytes == other.bytes &&
          foreign.dtype == other.array.dtype()) {
        other.is_written = other.is_written || is_written;
        return other.array;
      }
      if ((is_written || other.is_written) && made.start < other.start + other.bytes &&
          other.start < made.start + made.bytes) {
        throw InvalidArgument("launch: two host arrays overlap, and " + on_.device().info().id +
                              " would get separate copies; pass views of one kjit array");
      }
    }
    copies_.push_back(made);
    return array;
  }

  const Runtime& on_;
  std::vector<Array> shared_;
  std::vector<Copy> copies_;
};

}  // namespace kjit::python
