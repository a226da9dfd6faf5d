// Devices, memory, launches and the tuner, on the CPU device.
#include <gtest/gtest.h>
#include <kjit/kjit.h>

namespace {

using namespace kjit;
using namespace std::chrono_literals;
using Numbers = std::vector<std::int32_t>;

class Launching : public testing::Test {
 protected:
  Engine engine;
  Device device = Device::open("cpu");
  Template scale = Template::from_file("scale.cu", "scale");
};

TEST_F(Launching, DescribesDevices) {
  const DeviceInfo& d = device.info();
  EXPECT_TRUE(d.id.starts_with("opencl") && d.backend == Backend::opencl && d.is_cpu);
  EXPECT_TRUE(!d.name.empty() && !d.driver.empty() && d.architecture == device.target().str());
  EXPECT_TRUE(d.memory_bytes > 0 && d.compute_units > 0 && d.warp_size == 32 && d.max_threads > 0);
  EXPECT_TRUE(d.max_block[0] > 0 && d.max_grid[0] > 0 && d.max_shared_bytes > 0);
  EXPECT_TRUE(d.vector_bytes >= 16 && d.reaches_host_memory);
  std::vector<std::string> faults;
  EXPECT_FALSE(Device::list(&faults).empty());
  EXPECT_TRUE(Device::open(d.id) == device && !(Device::open(d.id) != device));
  EXPECT_EQ(Device::adopt(Backend::opencl, device.native(), nullptr).info().name, d.name);
}

TEST_F(Launching, MovesMemoryOnStreams) {
  const Stream stream = device.create_stream();
  EXPECT_TRUE(stream != device.default_stream() && stream == device.adopt_stream(stream.native()));
  EXPECT_TRUE(stream.device() == device && !stream.is_capturing());

  Numbers host{1, 2, 3, 4};
  const Buffer x = device.allocate(int32, 4), tail = x.slice(2, 2);
  const Event start = stream.record();
  x.write(host.data(), 16, stream);
  tail.copy_from(x.slice(0, 2), stream);
  x.slice(0, 1).clear(stream);
  const Event end = stream.record();
  device.default_stream().wait(end);
  end.synchronize();
  EXPECT_TRUE(end.done() && end.since(start) >= 0s);
  x.read(host.data(), 16, stream);
  stream.synchronize();
  EXPECT_EQ(host, (Numbers{0, 2, 1, 2}));

  EXPECT_TRUE(tail.dtype() == int32 && tail.size() == 2 && tail.bytes() == 8 && tail.offset() == 8);
  EXPECT_TRUE(tail.overlaps(x) && tail.device() == device && x.read_only().is_read_only());
  EXPECT_EQ(x.reinterpret(uint8).size(), 16);
  EXPECT_NE(x.address() == nullptr, x.cl_memory() == nullptr);
  EXPECT_EQ(device.adopt_memory(host.data(), int32, 4, nullptr).to_vector<std::int32_t>(), host);
  EXPECT_THROW(device.adopt_cl_memory(nullptr, int32), InvalidArgument);
}

TEST_F(Launching, LaunchesInEachWay) {
  const Kernel kernel = engine.kernel(scale, {int32, 2}, device);
  EXPECT_TRUE(kernel.info().name == "scale<int, 2>" && kernel.binary().format() == Format::spirv);
  EXPECT_TRUE(kernel.device() == device && kernel.max_threads() > 1 && kernel.native() != nullptr);
  EXPECT_THROW(kernel.occupancy(32, 0), Error);

  const Buffer x = device.upload(Numbers{1, 2});
  const LaunchConfig config{.grid = Dim3(1, 1, 1),
                            .block = 2,
                            .shared = 0,
                            .stream = device.default_stream(),
                            .cluster = std::nullopt,
                            .cooperative = false,
                            .dependent = false};
  EXPECT_EQ(config.block.x * config.block.y * config.block.z, 2);
  auto* address = static_cast<std::int32_t*>(x.address());
  void* value = static_cast<void*>(&address);
  kernel.launch(config, x);
  kernel.launch(config, std::vector<Argument>{address});
  kernel.launch_unchecked(config, &value);
  device.synchronize();
  EXPECT_EQ(x.to_vector<std::int32_t>(), (Numbers{216, 432}));

  const Binary fill = engine.compile(Template::from_file("fill.cl"), {}, device.target());
  engine.load(fill, device).kernel("fill").launch(config, x, LocalMemory{.bytes = 8}, 7);
  EXPECT_EQ(x.to_vector<std::int32_t>(), (Numbers{7, 7}));
}

TEST_F(Launching, SharesVariablesInAModule) {
  const Module module = engine.module(Template::from_file("module.cu"), {"mix"}, device, {});
  EXPECT_EQ(module.binary().variables().size(), 1);
  const std::int32_t offset = 100;
  module.variable("offset").write(&offset, sizeof offset);

  const Buffer out = device.allocate(int32, 1);
  const std::array<std::int32_t, 2> pair{1, 2};
  for (const Argument& structure : {Argument(pair), Argument::bytes(&pair, sizeof pair)}) {
    module.kernel("mix").launch({.shared = 4}, out, structure, 3U, 4.0F, 5.0, nullptr);
    EXPECT_EQ(out.to_vector<std::int32_t>(), Numbers{115});
  }
}

TEST_F(Launching, Tunes) {
  Variant variant{{"BLOCK", 2}, {"T", int32}};
  variant.set("FAST", true).set("NAME", "a");
  EXPECT_TRUE(variant["FAST"] == 1 && variant.text("T") == "int32" && variant.items().size() == 4);
  EXPECT_TRUE(variant.str() == "BLOCK=2,FAST=true,NAME=a,T=int32" && variant != Variant());

  const Buffer x = device.upload(Numbers{1, 2});
  std::size_t trials = 0;
  const TuningTask task{
      .source = scale,
      .problem = problem_key("pair", {2}),
      .space = {{.name = "BLOCK", .values = {1, 2, 4}}},
      .allows = [](const Variant& v) { return v["BLOCK"] <= 2; },
      .default_variant = {{"BLOCK", 2}},
      .specialize = [](const Variant&) { return Specialization{int32, 2}; },
      .run = [&](const Variant& v, const Kernel& kernel,
                 const Stream& on) { kernel.launch({.block = v["BLOCK"], .stream = on}, x); },
      .outputs = {{.buffer = x, .expected = device.upload(Numbers{6, 12}), .tolerance = 0}},
      .version = "1",
      .budget = {.trials = 2, .time = 1h},
      .progress =
          [&](const TuningProgress& now) {
            if (now.latest != nullptr && now.best != nullptr) trials = now.done;
            return now.phase != TuningProgress::Phase::timing || now.done <= now.total;
          }};
  const Tuning tuning = engine.tune(task, device);
  EXPECT_TRUE(tuning.variants == 2 && tuning.new_trials == 2 && trials == 2);
  EXPECT_TRUE(tuning.best() == task.first_variant());
  EXPECT_TRUE(tuning.best() == engine.tuned(scale, "pair 2", device));
  const Trial &best = tuning.ranking.at(0), &half = tuning.ranking.at(1);
  EXPECT_TRUE(best.works() && best.outcome == Trial::Outcome::timed && best.time > 0s);
  EXPECT_TRUE(half.variant["BLOCK"] == 1 && name_of(half.outcome) == "wrong" &&
              !half.reason.empty());
}

}  // namespace
