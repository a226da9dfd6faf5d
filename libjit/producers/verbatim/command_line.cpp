#include "producers/verbatim/command_line.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "base/limits.h"
#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "producers/verbatim/arguments.h"

namespace kjit::verbatim {
namespace {

using namespace std::string_view_literals;
using Role = Argument::Role;

constexpr std::array shaping_variables{
    // nvcc's own, and those that its profile adds to.
    "NVCC_CCBIN="sv, "NVCC_HOST"sv, "CUDAFE_FLAGS="sv, "PTXAS_"sv, "OCG_FLAGS="sv, "NVVM_"sv,
    "LIBNVVM_"sv, "INCLUDES="sv, "SYSTEM_INCLUDES="sv,
    // The host compiler's.
    "CPATH="sv, "C_INCLUDE_PATH="sv, "CPLUS_INCLUDE_PATH="sv, "GCC_"sv, "COMPILER_PATH="sv,
    "SOURCE_DATE_EPOCH="sv, "CCC_"sv, "DEPENDENCIES_OUTPUT="sv, "SUNPRO_DEPENDENCIES="sv};
constexpr std::array hipcc_variables{"HIPCC_"sv,
                                     "HIP_PATH="sv,
                                     "HIP_PLATFORM="sv,
                                     "HIP_COMPILER="sv,
                                     "HIP_RUNTIME="sv,
                                     "HIP_CLANG_"sv,
                                     "HIP_COMPILE_"sv,
                                     "HIP_DEVICE_LIB"sv,
                                     "HIP_ROCCLR_"sv,
                                     "HSA_PATH="sv,
                                     "ROCM_PATH="sv,
                                     "DEVICE_LIB_PATH="sv,
                                     "HCC_AMDGPU_TARGET="sv,
                                     "CUDA_PATH="sv};

/// An option that makes a command stop before linking, and the extension of its output.
struct Mode {
  std::string_view spellings;
  std::string_view extension;
};
constexpr std::array modes{Mode{"-cubin --cubin", ".cubin"},
                           Mode{"-ptx --ptx", ".ptx"},
                           Mode{"-fatbin --fatbin", ".fatbin"},
                           Mode{"-ltoir --ltoir", ".ltoir"},
                           Mode{"-optix-ir --optix-ir", ".optixir"},
                           Mode{"--genco", ".hipfb"},
                           Mode{"-c --compile -dc --device-c -dw --device-w", ".o"}};

bool is_one_of(std::string_view word, std::string_view spellings) {
  return std::ranges::count(split(spellings, ' '), word) > 0;
}

std::string_view extension_of(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  return dot != path.npos && path[dot] == '.' ? path.substr(dot) : "";
}

std::string with_extension(std::string_view path, std::string_view extension) {
  return concat(path.substr(0, path.size() - extension_of(path).size()), extension);
}

/// The words of an option file or a variable. A word may be in double quotes.
std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return words;
}

class Reader {
 public:
  explicit Reader(CommandLine line) : line_(std::move(line)), call_{line_.tool} {}

  std::optional<Call> read() && {
    if (line_.tool == ToolKind::nvcc) add(words_of(variable("NVCC_PREPEND_FLAGS")));
    add(line_.arguments);
    if (line_.tool == ToolKind::nvcc) add(words_of(variable("NVCC_APPEND_FLAGS")));
    if (!find_source()) return std::nullopt;
    find_outputs();
    if (line_.tool == ToolKind::hipcc && architectures_in(call_.arguments).empty()) {
      throw Uncacheable("builds for whichever GPU is present");
    }

    call_.variables = os::variables_starting(line_.environment, shaping_variables);
    if (line_.tool == ToolKind::hipcc) {
      std::ranges::move(os::variables_starting(line_.environment, hipcc_variables),
                        std::back_inserter(call_.variables));
    }
    frontends::Job& job = call_.job;
    job.task = frontends::Task::verbatim;
    job.language = line_.tool == ToolKind::ptxas ? Language::ptx : Language::cuda;
    job.source = read_file(job.name);
    require_timeless(job.source);
    job.options = std::move(line_.arguments);
    job.options.insert(job.options.begin(), line_.program);
    job.environment = std::move(line_.environment);
    job.roots.source_dir = std::move(line_.folder);
    return std::move(call_);
  }

 private:
  std::string variable(std::string_view name) const {
    return os::variable_in(line_.environment, name);
  }

  std::string located(const std::string& path) const {
    return path.starts_with('/') ? path : concat(line_.folder, '/', path);
  }

  std::string read_file(const std::string& path) const {
    auto bytes = os::read_file(located(path), limits::source_bytes + 1);
    if (!bytes) throw Uncacheable("has an input that is not a readable file");
    if (bytes->size() > limits::source_bytes) throw Uncacheable("has a source past 64 MiB");
    return std::move(*bytes);
  }

  /// An option file's words take its place, so that the folders in it can move. Its exact text is
  /// kept for the key too, unless it is too plain for any tool to read it otherwise.
  void add(const std::vector<std::string>& words) {
    constexpr std::size_t most_option_files = 64;
    for (Argument& argument : read_arguments(line_.tool, words)) {
      if (argument.role != Role::option_file) {
        call_.arguments.push_back(std::move(argument));
        continue;
      }
      if (argument.option.empty()) call_.arguments.pop_back();
      for (const std::string_view path : split(argument.value, ',')) {
        if (call_.job.headers.size() == most_option_files)
          throw Uncacheable("has too many option files");
        const std::string text = read_file(std::string(path));
        call_.job.headers.emplace_back(path, text);
        add(words_of(text));
      }
    }
  }

  /// The last, which is the one that counts. Empty if there is none.
  std::string value_of(Role role) const {
    const auto& all = call_.arguments;
    const auto found = std::ranges::find(all.rbegin(), all.rend(), role, &Argument::role);
    return found != all.rend() ? found->value : "";
  }

  bool has_word(std::string_view spellings) const {
    return std::ranges::any_of(call_.arguments, [&](const Argument& argument) {
      return argument.role == Role::word && is_one_of(argument.value, spellings);
    });
  }

  /// A word without a dash may also be the value of an option that kjit doesn't know.
  bool find_source() {
    const bool takes_any = line_.tool == ToolKind::ptxas || !value_of(Role::language).empty();
    for (Argument& argument : call_.arguments) {
      const std::string& word = argument.value;
      if (argument.role != Role::word) continue;
      if (word == "-") throw Uncacheable("reads its standard input");
      if (word.starts_with('-')) continue;
      if (is_one_of(extension_of(word), ".o .obj .a .so .cubin .fatbin"))
        throw Uncacheable("links");
      if (!is_one_of(extension_of(word), ".cu .hip .ptx .c .cc .cpp .cxx") &&
          !(takes_any && os::stamp_of(located(word).c_str()))) {
        continue;
      }
      if (!call_.job.name.empty()) throw Uncacheable("has several sources");
      argument.role = Role::source;
      call_.job.name = word;
    }
    return !call_.job.name.empty();
  }

  std::string default_output() const {
    if (line_.tool == ToolKind::ptxas) return "elf.o";
    if (has_word("-E --preprocess -M -MM --generate-dependencies -cuda --cuda")) {
      throw Uncacheable("only preprocesses");
    }
    for (const auto& [spellings, extension] : modes) {
      if (has_word(spellings)) return with_extension(os::file_name(call_.job.name), extension);
    }
    throw Uncacheable("links");
  }

  /// If one of these is wrong, the worker sees another file written, and caches nothing.
  void find_outputs() {
    std::string output = default_output();
    if (const std::string named = value_of(Role::output); !named.empty()) {
      output = named;
    } else if (const std::string dir = value_of(Role::output_folder); !dir.empty()) {
      output = concat(dir, '/', output);
    }
    std::vector<std::string>& outputs = call_.job.outputs;
    outputs.push_back(output);
    if (has_word("-MD -MMD --generate-dependencies-with-compile "
                 "--generate-nonsystem-dependencies-with-compile")) {
      const std::string named = value_of(Role::dependency_file);
      outputs.push_back(named.empty() ? with_extension(output, ".d") : named);
    }
    for (const std::string& path : outputs) {
      const std::string place = located(path);
      if (path == "-" || os::is_system_path(place) ||
          (os::exists(place) && !os::stamp_of(place.c_str()))) {
        throw Uncacheable("has an output that is not a file");
      }
    }
  }

  CommandLine line_;
  Call call_;
};

}  // namespace

std::optional<Call> command_call(CommandLine line) { return Reader(std::move(line)).read(); }

}  // namespace kjit::verbatim
