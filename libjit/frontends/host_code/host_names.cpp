#include "frontends/host_code/host_names.h"

#include <algorithm>

#include "base/text.h"
#include "frontends/host_code/macros.h"

namespace kjit::frontends::host_code {
namespace {

Names words_of(std::string_view text) {
  const std::vector<std::string_view> words = split(text, ' ');
  return {words.begin(), words.end()};
}

const Names& host_headers() {
  static const Names names = words_of(
      // C++
      "any atomic barrier bit bitset cctype cerrno cfenv charconv chrono ciso646 clocale codecvt "
      "compare concepts condition_variable csetjmp csignal cstdarg cstdbool ctime cuchar cwchar "
      "cwctype deque exception execution expected filesystem format forward_list fstream future "
      "iomanip ios iosfwd iostream istream iterator latch list locale map memory memory_resource "
      "mutex numbers numeric optional ostream print queue random ranges ratio regex semaphore set "
      "shared_mutex source_location span sstream stack stdexcept stop_token streambuf string "
      "string_view system_error thread typeindex typeinfo unordered_map unordered_set valarray "
      "variant vector version "
      // C and POSIX
      "alloca.h byteswap.h cpuid.h ctype.h cxxabi.h dirent.h dlfcn.h endian.h err.h errno.h "
      "error.h "
      "execinfo.h fcntl.h features.h fenv.h getopt.h glob.h libgen.h locale.h malloc.h netdb.h "
      "poll.h pthread.h pwd.h regex.h sched.h semaphore.h setjmp.h signal.h spawn.h stdarg.h "
      "strings.h syslog.h termios.h time.h unistd.h wchar.h wctype.h "
      // Other libraries
      "omp.h mpi.h arm_neon.h cblas.h fftw3.h hdf5.h png.h zlib.h Python.h SDL.h "
      "cublas.h cublas_v2.h cublas_api.h cublasLt.h cublasXt.h cudnn.h cudnn_frontend.h cufft.h "
      "cufftXt.h cufftw.h cusolverDn.h cusolverSp.h cusolverRf.h cusolver_common.h cusparse.h "
      "cusparse_v2.h cupti.h curand.h cudla.h cufile.h nccl.h npp.h nppi.h npps.h nvjpeg.h nvml.h "
      "nvrtc.h nvJitLink.h nvToolsExt.h nvToolsExtCuda.h nvToolsExtCudaRt.h cudaGL.h cudaEGL.h "
      "cudaProfiler.h cuda_profiler_api.h cuda_occupancy.h cuda_gl_interop.h cuda_egl_interop.h "
      "hipblas.h hipfft.h hipsparse.h rocblas.h");
  return names;
}

constexpr std::string_view host_header_prefixes =
    "sys/ linux/ arpa/ net/ netinet/ X11/ GL/ GLES2/ GLES3/ EGL/ GLFW/ SDL2/ vulkan/ gtest/ gmock/ "
    "opencv2/ pybind11/ torch/ ATen/ c10/ nvtx3/ hipblas/ hipfft/ hipsparse/ rocblas/ rccl/ "
    "cub/device/ cub/util_allocator thrust/device_vector thrust/host_vector thrust/device_malloc "
    "thrust/device_free thrust/device_ptr thrust/extrema thrust/universal_vector "
    "thrust/detail/config.h thrust/system_error thrust/execution_policy thrust/sort thrust/copy "
    "thrust/fill thrust/reduce thrust/scan thrust/sequence thrust/transform thrust/generate "
    "thrust/for_each thrust/unique thrust/remove thrust/count thrust/gather thrust/scatter "
    "thrust/find thrust/binary_search thrust/adjacent_difference thrust/inner_product "
    "thrust/partition thrust/merge thrust/reverse thrust/replace thrust/equal thrust/logical";

/// These are the host's wherever they stand.
const Names& host_words() {
  static const Names names = words_of(
      "<<< throw try FILE stdin stdout stderr endl ostream istream ifstream ofstream "
      "stringstream ostringstream runtime_error unique_ptr shared_ptr timeval timespec va_list "
      "device_vector host_vector");
  return names;
}

/// These are only when they are called, since kernels have variables of such names.
const Names& host_functions() {
  static const Names names = words_of(
      "exit abort atexit getenv system rand srand drand48 time gettimeofday clock_gettime sleep "
      "usleep fopen fprintf sprintf snprintf puts putchar perror fflush scanf sscanf atoi atof "
      "atol "
      "strtol strtod strcmp strncmp strlen strcpy calloc realloc qsort fegetround fesetround");
  return names;
}

/// And these only after `std::`.
const Names& host_members_of_std() {
  static const Names names = words_of(
      "cout cerr cin string wstring string_view to_string stoi vector map unordered_map set "
      "unordered_set list "
      "deque queue stack function any optional variant thread mutex atomic chrono filesystem sort "
      "make_unique make_shared exception allocator hash mt19937 random_device ios basic_ostream "
      "basic_istream");
  return names;
}

/// As `cudaMalloc`, `glBegin` and `MPI_Init` do.
bool has_library_prefix(std::string_view name) {
  static const Names prefixes = words_of(
      "cuda hip cublas cudnn cufft cusolver cusparse hipblas nccl nvtx nvrtc nvml gl glut MPI_ "
      "omp_ pthread_");
  if (contains(name, "TextureObject_t") || contains(name, "SurfaceObject_t") ||
      contains(name, "Idx_") || contains(name, "Dim_")) {
    return false;
  }
  const std::size_t underscore = name.find('_');
  const std::size_t capital = name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return (capital != name.npos && prefixes.contains(name.substr(0, capital))) ||
         prefixes.contains(name.substr(0, underscore + 1));
}

}  // namespace

bool is_host_header(std::string_view name) {
  return host_headers().contains(name) || name.ends_with("intrin.h") ||
         (contains(name, ".") &&  // A compiler looks for a header's folders too.
          std::ranges::any_of(split(host_header_prefixes, ' '),
                              [&](std::string_view prefix) { return name.starts_with(prefix); }));
}

bool is_host_token(Tokens tokens, std::size_t at) {
  const std::string_view word = tokens[at].text;
  const std::string_view next = at + 1 < tokens.size() ? tokens[at + 1].text : "";
  if (!tokens[at].is_identifier()) return word == "<<<";
  if (next == "::" || (at > 0 && tokens[at - 1] == "namespace")) {
    if (contains_word("at c10 torch cv pybind11", word)) return true;
  }
  // Without `std::` or a shift, these count channels.
  if ((word == "cout" || word == "cerr" || word == "cin") && (next == "<" || next == ">") &&
      at + 2 < tokens.size() && tokens[at + 2] == next) {
    return true;
  }
  return host_words().contains(word) || has_library_prefix(word) ||
         (next == "(" && is_call(tokens, at) && host_functions().contains(word)) ||
         (at > 1 && tokens[at - 2] == "std" && host_members_of_std().contains(word) &&
          (at < 4 || tokens[at - 4] != "cuda"));
}

bool is_call(Tokens tokens, std::size_t at) {
  const bool is_member = at > 0 && (tokens[at - 1] == "." || tokens[at - 1] == "->");
  return !is_member && at + 1 < tokens.size() && (tokens[at + 1] == "(" || tokens[at + 1] == "<");
}

}  // namespace kjit::frontends::host_code
