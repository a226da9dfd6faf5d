#pragma once

#include <kjit/dtype.h>
#include <kjit/export.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kjit {

/// Extents as one template argument. The kernel receives the type `kjit::Shape<2, 3>`.
class KJIT_API Shape {
 public:
  static constexpr std::size_t max_rank = 16;

  /// Throws InvalidArgument for a negative extent or more than `max_rank` of them.
  Shape(const std::int64_t* extents, std::size_t rank);
  Shape(std::initializer_list<std::int64_t> extents) : Shape(extents.begin(), extents.size()) {}

  const std::int64_t* begin() const { return extents_.data(); }
  const std::int64_t* end() const { return extents_.data() + rank_; }

 private:
  std::array<std::int64_t, max_rank> extents_{};
  std::size_t rank_;
};

/// What to instantiate a template with: template arguments, in order, and named defines.
///
///     Specialization{float32, 4, Shape{2, 3}, "Add<int>"}.define("BLOCK", 128)
///     Specialization::parse("float32,4,[2,3],Add<int>,BLOCK=128")
///
/// Building one allocates nothing while its text form stays under 200 characters.
class KJIT_API Specialization {
 public:
  /// A dtype, integer, bool, shape, or any C++ type or constant expression as text. Like
  /// `string_view` it refers to the shape or text it was given, so pass it and don't keep it.
  class Value {
   public:
    Value(DType dtype) : kind_(Kind::dtype), bits_(static_cast<std::uint64_t>(dtype)) {}
    template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
    Value(T value)
        : kind_(std::is_same_v<T, bool> ? Kind::boolean
                : std::is_signed_v<T>   ? Kind::signed_integer
                                        : Kind::unsigned_integer),
          bits_(static_cast<std::uint64_t>(value)) {}
    Value(const Shape& shape) : kind_(Kind::shape), data_(&shape) {}
    Value(std::string_view text) : kind_(Kind::text), bits_(text.size()), data_(text.data()) {}
    Value(const std::string& text) : Value(std::string_view(text)) {}
    Value(const char* text) : Value(std::string_view(text)) {}

   private:
    friend class Specialization;
    enum class Kind { dtype, boolean, signed_integer, unsigned_integer, shape, text };
    Kind kind_;
    std::uint64_t bits_ = 0;
    const void* data_ = nullptr;
  };

  Specialization() {}  // NOLINT(modernize-use-equals-default): `{}` would zero the buffer.
  Specialization(std::initializer_list<Value> arguments);

  /// Reads the text form. Throws InvalidArgument.
  static Specialization parse(std::string_view text);

  /// Appends a template argument. Text is read as in `parse`, so "float" means `float32`.
  Specialization& add(Value argument);

  /// Sets a macro, replacing an earlier value. Text is taken as it stands; a dtype becomes the
  /// kernel language's name for it. The order of calls doesn't matter.
  Specialization& define(std::string_view name, Value value);

  /// The text form, which `parse` reads back to an equal value. Valid until this changes.
  std::string_view text() const {
    return {size_ <= inline_.size() ? inline_.data() : heap_.data(), size_};
  }
  std::string str() const { return std::string(text()); }

  /// The pieces of the text form. Defines are sorted by name.
  std::vector<std::string> arguments() const;
  std::vector<std::pair<std::string, std::string>> defines() const;

  /// `FP32` equals `float32`. Their texts differ, since a source may declare its own `FP32`.
  friend bool operator==(const Specialization& a, const Specialization& b) { return a.equals(b); }
  friend bool operator!=(const Specialization& a, const Specialization& b) { return !(a == b); }

 private:
  bool equals(const Specialization& other) const;
  void check_room(Value value, std::size_t size) const;
  void replace(std::size_t at, std::size_t count, std::string_view with);
  KJIT_HIDDEN std::size_t insert_value(std::size_t at, Value value);
  KJIT_HIDDEN std::size_t insert_shape(std::size_t at, const Shape& shape);

  std::array<char, 200> inline_;
  std::size_t size_ = 0;
  std::size_t arguments_size_ = 0;
  std::string heap_;
};

}  // namespace kjit
