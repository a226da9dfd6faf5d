// The calls that this release adds to the C++ API.
#include <gtest/gtest.h>
#include <kjit/kjit.h>

namespace {

using namespace kjit;

TEST(Engine, BuildsAKernelForAChosenTarget) {
  const Device device = Device::open("cpu");
  const Kernel fetch =
      Engine().kernel(Template::from_file("counter.cu", "fetch"), {}, device, device.target());
  const Buffer out = device.allocate(int32, 1);
  fetch.launch({}, out);
  EXPECT_EQ(out.to_vector<std::int32_t>()[0], 1);
}

TEST(Engine, GivesAKernelWithoutWaiting) {
  const Device device = Device::open("cpu");
  const Template source = Template::from_file("counter.cu", "fetch");
  Config config = Config::from_environment();
  config.read_ahead = false;
  Engine engine(config);
  engine.kernel(source, {}, device);
  EXPECT_TRUE(engine.try_kernel(source, {}, device));
  EXPECT_TRUE(engine.try_kernel(source, {}, device, device.target()));
}

TEST(Engine, CachesAnyBytes) {
  using Outputs = std::map<std::string, std::string>;
  EXPECT_EQ(Engine().cached("plans", "one", [] { return std::string("first"); }), "first");
  EXPECT_EQ(Engine().cached("plans", "one", [] { return std::string("second"); }), "first");
  EXPECT_EQ(Engine().cached("plans", "named", [] { return Outputs{{"log", "a"}}; }).at("log"), "a");
}

}  // namespace
