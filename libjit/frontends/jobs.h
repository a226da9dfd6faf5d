// Turns requests for templates into jobs for a worker, and its rejections into errors.
#pragma once

#include <kjit/binary.h>

#include <map>
#include <span>
#include <string>

#include "frontends/protocol.h"

namespace kjit::frontends {

/// Throws InvalidArgument if no compiler could serve the request.
void check_request(const Request& request);

/// Whether the request names one kernel of a template, so that others could share its compile.
bool can_share_compile(const Request& request);

/// The headers that a request's template arguments need. Only equal lists can share a compile.
std::vector<std::string> argument_headers(const Request& request);

/// Aliases of dtypes, and dtypes' names inside arguments, that the source declares for itself, each
/// with its qualified name.
using OwnNames = std::map<std::string, std::string>;

/// One job for requests that differ only in their template arguments.
Job make_job(std::span<const Request* const> requests, const OwnNames& own_names = {});

/// Whether an identifier stands in a request, or in one of the user's files that its compile read.
bool uses_name(const Request& request, const Reply& reply, std::string_view name);

/// The error for a job that the compiler rejected: its log with the user's paths, and a hint where
/// the cause is a common one. `arguments` are the template arguments as they were typed.
CompileError explain_rejection(const std::string& name, const Setup& setup, const Job& job,
                               const Reply& reply, const std::vector<std::string>& arguments = {});

/// A log with the mount's folders left out, fit to be stored.
std::string portable_log(const Job& job, const Reply& reply);

}  // namespace kjit::frontends
