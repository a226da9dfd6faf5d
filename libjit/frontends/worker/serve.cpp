#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/text.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/interpose.h"
#include "os/channel.h"
#include "os/files.h"
#include "os/folders.h"
#include "os/process.h"
#include "os/threads.h"

namespace kjit::frontends {
namespace {

void prepare_process() {
  // A crash is reported to the host, and leaves no core file. Nested headers take a descriptor
  // each.
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  // Compilers free and claim the same memory at every job. Keeping it saves the page faults.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  ::mallopt(M_TOP_PAD, 16 << 20);
}

[[noreturn]] void leave(const std::string& scratch_dir) {
  if (!scratch_dir.empty()) os::remove_tree(scratch_dir);
  os::end_own_group();
}

void shorten(std::string& log) {
  if (log.size() <= limits::log_bytes) return;
  log.resize(limits::log_bytes);
  log += "\n[the log is cut at 1 MiB]";
}

}  // namespace

void serve(std::unique_ptr<Frontend> (*make)(const Setup&)) {
  prepare_process();
  os::Channel host{os::Descriptor(os::Process::socket_number)};
  const auto greeting = host.is_closed({}) ? std::nullopt : host.receive();
  if (!greeting) {
    os::write_stderr("This program is a part of kjit, which starts it when needed. Try kcache.\n");
    ::_exit(2);
  }
  const auto setup = decode<Setup>(*greeting);

  // The host's end closes however it dies, and a compiler may never return to notice.
  os::start_thread([&] {
    while (!host.is_closed(std::chrono::hours(1))) {
    }
    leave(setup.scratch_dir);
  }).detach();

  std::unique_ptr<Frontend> frontend;
  while (const auto message = host.receive()) {
    Reply reply;
    try {
      if (setup.revision != revision) throw Error("the worker is from another build of kjit");
      if (!frontend) frontend = make(setup);
      reply = frontend->run(decode<Job>(*message));
    } catch (const InvalidArgument& error) {
      reply = rejection(error.what());
    } catch (const Error& error) {
      reply = {.verdict = Verdict::unusable, .log = error.what()};
    }
    shorten(reply.log);
    if (ran_out_of_descriptors()) reply = rejection("Too many open files");
    host.post(encode(reply));
  }
  leave(setup.scratch_dir);
}

}  // namespace kjit::frontends
