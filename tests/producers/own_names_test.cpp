#include "base/text.h"
#include "support/sandbox.h"

// A template argument such as `Float` is the source's own name if it has one, or else a dtype.
namespace test {
namespace {

constexpr std::string_view sized = R"(
template <class T> struct Sized { char bytes[sizeof(T)]; };
template <class T> __global__ void k(Sized<T>) {}
)";

class OwnNames : public EachFrontend {
 protected:
  /// The argument's size, and where the kernel came from.
  std::string ask(const Template& source, const Specialization& arguments) {
    const Binary binary = compile(source, arguments);
    return concat(binary.kernels().at(0).parameters.at(0).size, ' ', name_of(binary.origin()));
  }
};
ON_EACH_FRONTEND(OwnNames);

TEST_P(OwnNames, WinOverDtypesAndAreCachedApart) {
  const Template source(
      concat("typedef double Float;\n#define Int char\nstruct f32 { char c[3]; };", sized), "k");
  for (const char* origin : {" compiled", " disk"}) {
    EXPECT_EQ(ask(source, {float32}), concat(4, origin));
    EXPECT_EQ(ask(source, {"Float"}), concat(8, origin));
    EXPECT_EQ(ask(source, {"f32"}), concat(3, origin));
    EXPECT_EQ(ask(source, Specialization::parse("Int")), concat(1, origin));
  }
  EXPECT_EQ(ask(source, {"FP32"}), "4 disk");
}

TEST_P(OwnNames, MayBeInAHeaderThatChanges) {
  write("types.h", "// FP32 is what it takes.");
  const auto source =
      Template::from_file(write("k.cu", concat("#include \"types.h\"", sized)), "k");
  EXPECT_EQ(compile(source, {"FP32"}).kernels().at(0).name, "k<float>");
  EXPECT_EQ(ask(source, {float32}), "4 disk");
  write("types.h", "using FP32 = short;");
  EXPECT_EQ(ask(source, {float32}), "4 compiled");
  EXPECT_EQ(ask(source, {"FP32"}), "2 compiled");
}

TEST_P(OwnNames, MayBeBesideTheKernelOrNoTypeAtAll) {
  EXPECT_EQ(
      ask({concat("namespace a { using Double = char; namespace b {", sized, "}}"), "a::b::k"},
          {"Double"}),
      "1 compiled");
  EXPECT_EQ(ask({"enum Mode { FP32 = 5 }; template <int N> struct S { char c[N]; };\n"
                 "template <Mode M> __global__ void k(S<M>) {}",
                 "k"},
                {"FP32"}),
            "5 compiled");
}

TEST_P(OwnNames, AreRefusedWhereAmbiguous) {
  const Template source(concat("namespace a { struct Float; } namespace b { struct Float; }\n"
                               "using namespace a; using namespace b;",
                               sized),
                        "k");
  EXPECT_THAT(error_of<CompileError>([&] { compile(source, {"Float"}); }), Has("ambiguous"));
}

TEST_P(OwnNames, AreNotThoseInCommentsOrStrings) {
  const Template source(concat("/* f32 */ static_assert(true, \".f32\"); // or f32", sized), "k");
  EXPECT_EQ(ask(source, {float32}), "4 compiled");
  EXPECT_EQ(ask(source, {"f32"}), "4 disk");
  EXPECT_EQ(ask({concat("static_assert('\"'); using f32 = char; // \"", sized), "k"}, {"f32"}),
            "1 compiled");
  EXPECT_EQ(ask({concat("struct float16 { char c[5]; };", sized), "k"}, {"::float16"}),
            "5 compiled");
}

TEST_P(OwnNames, AreOnlyThoseThatTheSourceDeclares) {
  EXPECT_EQ(ask({concat("__device__ int f(int Half) { return Half; }", sized), "k"}, {"Half"}),
            "2 compiled");
  const Template picky(
      "struct Double {};\ntemplate <class T> __global__ void k() { static_assert(sizeof(T) == 8); "
      "}",
      "k");
  EXPECT_THAT(error_of<CompileError>([&] { compile(picky, {"Double"}); }), Has("static"));
}

}  // namespace
}  // namespace test
