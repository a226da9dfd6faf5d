#include "remote/servers.h"

#include <cstdlib>

#include "base/text.h"
#include "os/channel.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/shared_library.h"
#include "remote/stores/aws.h"
#include "remote/stores/url.h"
#include "support/paths.h"

namespace test {
namespace {

using namespace kjit;
using namespace std::chrono_literals;
using Words = std::vector<std::string>;

/// It gets none of our variables, and ends with us whatever happens.
void launch(std::optional<os::Process>& process, Words command, const os::Descriptor& socket) {
  command.insert(command.begin(), {"/usr/bin/setpriv", "--pdeathsig", "KILL"});
  process.emplace(command, Words{"PATH=/usr/bin"}, socket);
}

std::string output_of(Words command) {
  auto [ours, theirs] = os::Channel::pair();
  std::optional<os::Process> process;
  launch(process, std::move(command), os::Descriptor(std::move(theirs)));
  os::Channel(std::move(ours)).receive();
  return process->take_output();
}

void await(os::Process& server, const auto& is_ready) {
  const auto deadline = os::deadline_after(60s);
  for (os::Backoff backoff; !is_ready(); backoff.sleep()) {
    if (os::Clock::now() > deadline) throw Error("no server started: " + server.take_output());
  }
}

std::string program(const std::string& name) {
  if (std::string path = downloaded(name); os::stamp_of(path.c_str())) return path;
  throw Error(name + " is missing; run scripts/install-test-deps");
}

}  // namespace

Server::Server(std::string kind_of_store) : kind(std::move(kind_of_store)) {
  ::setenv("no_proxy", "*", 1);
  if (kind == "valkey") os::SharedLibrary(program("stores/lib/libhiredis.so.1"));
  if (has_tls()) {
    output_of({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
               "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
               file("key.pem"), "-out", file("cert.pem")});
  }
  start();
}

void Server::start() {
  if (kind == "file") return;
  launch(process_,
         is_redis()     ? redis_command()
         : kind == "s3" ? seaweed_command()
                        : nginx_command(),
         os::open_dir(dir.path()));
  await(*process_, [&] { return static_cast<bool>(connect_to(port)); });
  if (kind == "s3") create_bucket();
}

void Server::stop() {
  process_.reset();
  for (const std::string& path : std::exchange(litter_, {})) os::remove_file(path);
}

RemoteConfig Server::fresh(unsigned via, const std::string& secret) {
  const std::string address = concat("127.0.0.1:", via != 0 ? via : port);
  const std::string escaped = remote::percent_encode(secret);
  RemoteConfig config{.key = "the cluster's secret", .timeout = 60s};
  if (has_tls()) config.ca_file = file("cert.pem");
  ++parts_;
  if (is_redis()) {
    config.url = concat(has_tls() ? "rediss" : "redis", "://:", escaped, '@', address, '/', parts_);
  } else if (kind == "file") {
    config.url = concat("file://", dir.path(), "/part%20", parts_);
  } else if (kind == "s3") {
    config.url = concat("s3://kernels/team+a/part%20", parts_);
    route_through(via);
    ::setenv("AWS_ACCESS_KEY_ID", "tester", 1);
    ::setenv("AWS_SECRET_ACCESS_KEY", secret.c_str(), 1);
    for (const char* name : {"AWS_SESSION_TOKEN", "AWS_PROFILE"}) ::unsetenv(name);
    for (const char* name : {"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"}) {
      ::setenv(name, file("absent").c_str(), 1);
    }
  } else {
    config.url = concat(kind, "://tester:", escaped, '@', address, "/cache/", parts_);
  }
  return config;
}

void Server::route_through(unsigned via) const {
  ::setenv("AWS_ENDPOINT_URL_S3", concat("http://127.0.0.1:", via != 0 ? via : port).c_str(), 1);
}

std::string Server::redis(Words command) const {
  command.insert(command.begin(), {program("servers/usr/bin/redis-cli"), "-p", concat(port), "-a",
                                   password, "--no-auth-warning", "-n", concat(parts_)});
  return output_of(std::move(command));
}

std::uint64_t Server::redis_figure(const std::string& name) const {
  const std::string info = redis({"info"});
  return std::stoull(info.substr(info.find(name + ':') + name.size() + 1));
}

Words Server::redis_command() const {
  const std::string tls = concat("port 0\ntls-port ", port, "\ntls-auth-clients no\ntls-cert-file ",
                                 file("cert.pem"), "\ntls-key-file ", file("key.pem"));
  os::replace_file(file("redis.conf"), concat("bind 127.0.0.1\nsave \"\"\ndatabases 4096\ndir ",
                                              dir.path(), "\nrequirepass ", password, '\n',
                                              has_tls() ? tls : concat("port ", port), '\n'));
  return {program(kind == "valkey" ? "stores/bin/valkey-server" : "servers/usr/bin/redis-server"),
          file("redis.conf")};
}

Words Server::nginx_command() const {
  os::replace_file(file("users"), concat("tester:{PLAIN}", password, '\n'));
  const std::string text = R"(
    daemon off; master_process off; pid nginx.pid;
    events { worker_connections 1000; }
    http {
      access_log access.log; client_body_temp_path tmp; fastcgi_temp_path tmp;
      proxy_temp_path tmp; scgi_temp_path tmp; uwsgi_temp_path tmp;
      server {
        listen 127.0.0.1:LISTEN; root www; log_not_found off;
        auth_basic cache; auth_basic_user_file users;
        client_max_body_size 100m; create_full_put_path on;
        location /cache/ { dav_methods PUT DELETE; }
        location /small/ { dav_methods PUT; client_max_body_size 8k; }
        location /full/ { if ($request_method = PUT) { return 507; } }
        location /moved/ { return 302 /cache/; }
        location /bearer/ {
          auth_basic off; dav_methods PUT DELETE;
          if ($http_authorization != "Bearer a-token") { return 401; }
        }
      }
    })";
  const char* tls = " ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem";
  os::replace_file(file("nginx.conf"),
                   replace_all(text, "LISTEN", concat(port, has_tls() ? tls : "")));
  return {program("servers/usr/sbin/nginx"), "-p", dir.path(), "-c", file("nginx.conf")};
}

Words Server::seaweed_command() {
  os::replace_file(
      file("s3.json"),
      concat(R"({"identities": [{"name": "tester", )", R"("actions": ["Admin"], "credentials": [)",
             R"({"accessKey": "tester", "secretKey": ")", password, R"("}]}]})"));
  // It is slow to add volumes for its first 15 s, and writes fail meanwhile, so it gets just one.
  Words command{"env",
                "WEED_MASTER_VOLUME_GROWTH_COPY_1=1",
                program("stores/bin/weed"),
                "-logtostderr",
                "server",
                "-dir=" + dir.path()};
  for (const std::string_view option :
       split("-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -s3 "
             "-s3.port.iceberg=0 -master.volumeSizeLimitMB=1024 -volume.max=32 "
             "-volume.minFreeSpace=0",
             ' ')) {
    command.emplace_back(option);
  }
  for (const std::string part : {"master", "volume", "filer", "s3"}) {
    command.push_back(concat('-', part, ".port=", part == "s3" ? port : free_port()));
    const unsigned grpc = free_port();
    command.push_back(concat('-', part, ".port.grpc=", grpc));
    litter_.push_back(concat("/tmp/seaweedfs-", part, "-grpc-", grpc, ".sock"));
  }
  command.insert(command.end(), {"-s3.config=" + file("s3.json"), "-s3.localSocket=" + file("s3"),
                                 "-filer.localSocket=" + file("filer")});
  return command;
}

/// It is ready when it can also store something there.
void Server::create_bucket() {
  const auto put = [&](const char* path, std::string_view body) {
    remote::HttpRequest request{"PUT", concat("http://127.0.0.1:", port, path), body};
    sign(request, {"tester", password, ""}, "us-east-1", std::chrono::system_clock::now());
    remote::Deadline deadline(60s);
    return remote::HttpClient().send({&request, 1}, deadline)[0].status;
  };
  await(*process_, [&] { return put("/kernels", "") != 0 && put("/kernels/ready", "1") == 200; });
}

}  // namespace test
