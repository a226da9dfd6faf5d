#pragma once

#include <kjit/config.h>

#include <optional>
#include <string>
#include <vector>

#include "os/folders.h"
#include "os/process.h"
#include "remote/relay.h"

// The servers that scripts/install-test-deps fetches, each on loopback with its own files.
namespace test {

class Server {
 public:
  /// `redis`, `rediss`, `valkey`, `http`, `https`, `s3` or `file`. For `s3` it sets this process's
  /// AWS variables, and for `valkey` it has the process use hiredis 1.
  explicit Server(std::string kind);
  ~Server() { stop(); }

  static constexpr const char* password = "0pen/sesame";
  /// Settings for a part of the store that is empty, reached through `via` if that is a port.
  kjit::RemoteConfig fresh(unsigned via = 0, const std::string& secret = password);

  /// S3's address is not in the settings but in a variable, which this sets. 0 is the direct way.
  void route_through(unsigned via) const;

  /// Returns when it answers.
  void start();
  void stop();
  /// Runs a command on a Redis server, and returns what redis-cli prints.
  std::string redis(std::vector<std::string> command) const;
  /// A figure of Redis's INFO, such as `total_commands_processed`.
  std::uint64_t redis_figure(const std::string& name) const;

  const std::string kind;
  const unsigned port = free_port();
  const kjit::os::ScratchDir dir;

 private:
  bool is_redis() const { return kind.starts_with("redis") || kind == "valkey"; }
  bool has_tls() const { return kind == "rediss" || kind == "https"; }
  std::string file(const std::string& name) const { return dir.path() + '/' + name; }
  std::vector<std::string> redis_command() const;
  std::vector<std::string> nginx_command() const;
  std::vector<std::string> seaweed_command();
  void create_bucket();

  std::optional<kjit::os::Process> process_;
  std::vector<std::string> litter_;  // What it leaves outside its folder.
  unsigned parts_ = 0;
};

}  // namespace test
