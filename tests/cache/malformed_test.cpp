#include "base/hash.h"
#include "base/text.h"
#include "cache/entry.h"
#include "cache/replay.h"
#include "formats/elf.h"
#include "support/sandbox.h"
#include "support/synthetic.h"
#include "tuner/record.h"

// Input that is well framed and makes no sense. What tests/fuzz/ finds is kept here.
namespace test {
namespace {

TEST(MalformedEntry, HasAParameterThatALaunchWouldTripOn) {
  using enum Parameter::Kind;
  const auto read_back = [](const Parameter& parameter) {
    cache::Entry entry{.metadata = {.kernels = {{.parameters = {parameter}}}}};
    return cache::from_record(cache::to_record(entry)).metadata.kernels.at(0).parameters.at(0);
  };
  EXPECT_EQ(read_back({.kind = scalar, .size = 4, .dtype = int32}).str(), "int32");
  for (const Parameter& parameter : std::vector<Parameter>{
           {.kind = pointer, .size = 8, .pointee_alignment = 0},
           {.kind = pointer, .size = 8, .dtype = DType{99}},
           {.kind = scalar, .size = 4},
           {.kind = scalar, .size = 16, .dtype = int32},
       }) {
    EXPECT_THAT(error_of<Malformed>([&] { read_back(parameter); }), Has("parameter"));
  }
}

TEST(MalformedEntry, HasARecipeThatNoUserCouldHaveAskedFor) {
  const auto replays = [](const std::function<void(cache::Entry&)>& change) {
    cache::Entry entry = Synthetic(1, 0).entry;
    change(entry);
    return replay(entry, [](Digest) { return std::make_shared<const std::string>(); }).has_value();
  };
  EXPECT_TRUE(replays([](cache::Entry& entry) { entry.recipe.include_dirs = 1000; }));
  EXPECT_FALSE(replays([](cache::Entry& entry) { entry.recipe.include_dirs = UINT32_MAX; }));
  EXPECT_FALSE(replays([](cache::Entry& entry) { entry.recipe.specialization = "<"; }));
  EXPECT_FALSE(replays([](cache::Entry& entry) { entry.target = "sm"; }));
}

TEST(MalformedTuning, HasATimeThatNoClockGave) {
  const auto is_read = [](double seconds) {
    const tuner::Record record{.trials = {{.time = std::chrono::duration<double>(seconds)}}};
    return tuner::Record::from(record.bytes()).has_value();
  };
  EXPECT_TRUE(is_read(1));
  EXPECT_FALSE(is_read(-1));
  EXPECT_FALSE(is_read(9e9));
}

class MalformedBinary : public Sandbox {
 protected:
  /// A real cubin whose kernel's symbol is there `copies` more times.
  std::string cubin_repeating(const std::string& name, int copies) {
    const Template source(concat("extern \"C\" __global__ void ", name, "(int) {}"), name);
    const std::string cubin(compile(source, {}, sm_90()).code());
    const formats::Elf elf(cubin);
    const formats::Elf::Section& table = *elf.section(".symtab");
    const auto symbols = elf.symbols(SHT_SYMTAB);
    const auto index =
        std::ranges::find(symbols, name, &formats::Elf::Symbol::name) - symbols.begin();

    std::string longer(table.bytes);
    while (copies-- > 0) {
      longer += bytes_of(formats::records_in<Elf64_Sym>(table.bytes).begin()[index]);
    }
    Elf64_Shdr header = table.header;
    header.sh_offset = cubin.size();
    header.sh_size = longer.size();
    return replace_all(cubin, bytes_of(table.header), bytes_of(header)) + longer;
  }
};

TEST_F(MalformedBinary, ListsOneKernelManyTimes) {
  EXPECT_EQ(Binary::from_bytes(cubin_repeating("k", 1000)).kernels().size(), 1);
  EXPECT_THAT(error_of<InvalidArgument>(
                  [&] { Binary::from_bytes(cubin_repeating(std::string(1000, 'k'), 1000)); }),
              Has("can't load", "the same bytes too many times"));

  const Binary spirv = compile({"kernel void k() {}", "k", {.name = "k.cl"}}, {}, spirv64());
  const std::string_view code = spirv.code();
  const std::string_view functions = code.substr(code.find(bytes_of(0x00050036)));  // OpFunction.
  EXPECT_EQ(Binary::from_bytes(concat(code, functions)).kernels().size(), 1);
}

TEST_F(MalformedBinary, NamesNoArchitecture) {
  std::string cubin = cubin_repeating("k", 0);
  cubin.replace(offsetof(Elf64_Ehdr, e_flags), 4, 4, '\0');
  EXPECT_THAT(error_of<InvalidArgument>([&] { Binary::from_file(write("k.cubin", cubin)); }),
              Has("k.cubin", "sm_0"));
}

}  // namespace
}  // namespace test
