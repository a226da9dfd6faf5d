// Reads the tuning tasks of a manifest.
#pragma once

#include <kjit/tune.h>

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "expression.h"

namespace kcache {

/// A manifest's `[[tune]]` table. docs/tuning.md gives its format. Its expressions take a variant
/// to which a problem's sizes are added.
struct TuneTable {
  static constexpr std::size_t most_problems = 10'000;

  struct Problem {
    std::string key;
    kjit::Variant sizes;
  };

  struct Array {
    enum class Fill { random, zeros, indices };
    Expression count;
    std::optional<kjit::DType> dtype{};
    Fill fill = Fill::random;
    std::string file{};
    std::string expected{};
    std::optional<double> tolerance{};
  };

  struct Argument {
    std::string where;
    std::variant<double, Expression, Array> value;
  };

  /// Its source, space, default variant, version and budget.
  kjit::TuningTask task;
  std::string where{};
  std::vector<Problem> problems{};
  std::vector<Expression> constraints{};
  std::function<kjit::Specialization(const kjit::Variant&)> specialize{};
  std::vector<Expression> grid{};
  std::vector<Expression> block{};
  std::optional<Expression> shared{};
  std::vector<Argument> arguments{};
};

/// Refuses zero, which to the tuner means no limit.
std::chrono::milliseconds parse_budget_time(const std::string& text);

/// Throws kjit::InvalidArgument with the file and line.
std::vector<TuneTable> read_tune_tables(const std::string& path);

}  // namespace kcache
