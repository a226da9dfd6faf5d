#include "remote/stores/aws_roles.h"

#include "support/sandbox.h"

// Only text is looked at here. test_s3.py asks the sources, which are mocks on loopback.
namespace test {
namespace {

TEST(AwsRoles, OnlyAContainersOwnAgentIsAskedWithoutTls) {
  for (const std::string url :
       {"http://127.0.0.1:51679/v2?id=1", "http://localhost/", "http://[::1]:80/x",
        "http://169.254.170.23/v1/credentials", "https://vault.example.org/role"}) {
    EXPECT_EQ(remote::container_url({.container_uri = url}), url);
  }
  for (const char* url :
       {"http://169.254.169.254/latest", "https://169.254.169.254/", "https://[FD00:EC2::254]/",
        "http://example.org/", "http://127.0.0.1.example.org/", "http://localhost@example.org/",
        "http://example.org#@localhost/", "file:///etc/passwd", "localhost"}) {
    EXPECT_THROW(remote::container_url({.container_uri = url}), InvalidArgument) << url;
  }
  EXPECT_EQ(remote::container_url({.container_path = "/v2/a"}), "http://169.254.170.2/v2/a");
  EXPECT_THROW(remote::container_url({.container_path = "54/"}), InvalidArgument);
}

TEST(AwsRoles, ACommandIsSplitAndNeverExpanded) {
  EXPECT_THAT(remote::split_command(R"( "/my tools/get"  --to='a "b"' c\ d "\"\n" '' $(x);* )"),
              ElementsAre("/my tools/get", "--to=a \"b\"", "c d", "\"\\n", "", "$(x);*"));
}

TEST(AwsRoles, TimesAreReadInEachSourcesForm) {
  using namespace std::chrono;
  const system_clock::time_point noon = sys_days(2030y / January / 31) + 12h;
  for (const char* text :
       {"2030-01-31T12:00:00Z", "2030-01-31T12:00:00.123456Z", "2030-01-31T13:30:00+01:30",
        "2030-01-31 04:00:00-0800", "2030-01-31T12:00:00UTC", "2030-01-31T12:00:00"}) {
    EXPECT_EQ(remote::parse_timestamp(text), noon) << text;
  }
  EXPECT_GT(remote::parse_timestamp("9999-12-31T23:59:59Z"), noon);
  for (const char* text : {"", "1896091200", "2030-01-31", "2030-01-31T12:00:00 soon"}) {
    EXPECT_EQ(remote::parse_timestamp(text), std::nullopt) << text;
  }
}

TEST(AwsRoles, KeysGoBeforeARole) {
  remote::AwsSettings aws{.region = "eu-west-1", .role = {.process = "helper"}};
  EXPECT_TRUE(aws.uses_role());
  aws.credentials = {"A", "secret", ""};
  EXPECT_FALSE(aws.uses_role());
  EXPECT_EQ(aws.service_url("sts", "").str(), "https://sts.eu-west-1.amazonaws.com");
}

}  // namespace
}  // namespace test
