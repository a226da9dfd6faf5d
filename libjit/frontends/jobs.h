#pragma once

#include <kjit/binary.h>

#include <span>
#include <string>

#include "frontends/protocol.h"

namespace kjit::frontends {

/// Throws InvalidArgument if no compiler could serve the request.
void check_request(const Request& request);

/// Whether the request names one kernel of a template, so that others could share its compile.
bool can_share_compile(const Request& request);

/// One job for requests that differ only in their template arguments.
Job make_job(std::span<const Request* const> requests);

/// The error for a job that the compiler rejected: its log with the user's paths, and a hint where
/// the cause is a common one.
CompileError explain_rejection(const Request& request, const Job& job, const Reply& reply);

/// A log with the mount's folders left out, fit to be stored.
std::string portable_log(const Job& job, const Reply& reply);

}  // namespace kjit::frontends
