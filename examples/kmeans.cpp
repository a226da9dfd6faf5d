// Clusters 100,000 points with k-means, on the best device. A second run compiles nothing.
#include <kjit/array.h>
#include <kjit/engine.h>

#include <cmath>
#include <cstdio>
#include <random>

using kjit::Array;
using kjit::NewAxis;
using kjit::Slice;

namespace {

constexpr int clusters = 4;

/// Points scattered around (0, 0), (10, 100), (20, 200) and (30, 300).
Array scattered_points(int count) {
  std::mt19937 engine(1);
  std::normal_distribution<float> noise;
  std::vector<float> coordinates;
  coordinates.reserve(2 * static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) {
    const auto cluster = static_cast<float>(i % clusters);
    coordinates.push_back(10 * cluster + noise(engine));
    coordinates.push_back(100 * cluster + noise(engine));
  }
  return reshape(kjit::asarray(coordinates), {count, 2});
}

}  // namespace

int main() try {
  const Array points = scattered_points(100'000)(Slice(), NewAxis());  // (points, 1, 2)
  const Array labels = kjit::arange(0, clusters, 1, kjit::int64)(Slice(), NewAxis());

  // Fused, the differences between every point and every centre are never stored.
  const auto step = kjit::fuse([&](const Array& centres) {
    const Array distances = sum(square(points - centres), 2, true);  // (points, clusters, 1)
    const Array nearest = argmin(distances, 1, true);
    return sum(where(nearest == labels, points, 0), 0) /
           astype(sum(nearest == labels, 0), kjit::float32);
  });

  Array centres = points(Slice{0, clusters}, 0) * 0.7 + 20;
  int steps = 0;
  for (float moved = 1; moved > 1e-4; ++steps) {
    const Array next = step(centres);
    moved = max(abs(next - centres)).item<float>();
    centres = next;
  }

  const auto found = centres.to_vector<float>();
  for (std::size_t i = 0; i < found.size(); i += 2) {
    std::printf("centre (%ld, %ld)\n", std::lround(found[i]), std::lround(found[i + 1]));
  }
  const kjit::Stats stats = kjit::default_engine()->stats();
  std::printf("%d steps, %d compiles, %d device builds\n", steps, static_cast<int>(stats.compiles),
              static_cast<int>(stats.device_builds));
} catch (const kjit::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
