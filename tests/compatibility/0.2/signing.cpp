// The settings for key pairs and client certificates, which this release adds.
#include <gtest/gtest.h>
#include <kjit/kjit.h>

namespace {

TEST(Engine, TakesOnlyASignedBundle) {
  // The first pair of RFC 8032's test vectors.
  const kjit::Config builder{
      .cache_dir = "signing",
      .remote = {.url = "none", .cert_file = "node.pem", .cert_key_file = "node.key"},
      .signing_key = "MC4CAQAwBQYDK2VwBCIEIJ1hsZ3v/VpguoRK9JLsLMREScVpezJpGXA7rAMcrn9g"};
  const kjit::Config node{
      .memory_only = true,
      .bundles = {"signed.kjit"},
      .trusted_keys = "MCowBQYDK2VwAyEA11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo=",
      .require_signed_bundles = true};
  kjit::Engine(builder).cached("plans", "one", [] { return std::string("signed"); });
  kjit::Cache(builder).export_bundle("signed.kjit");
  EXPECT_EQ(kjit::Engine(node).cached("plans", "one", [] { return std::string("own"); }), "signed");
}

}  // namespace
