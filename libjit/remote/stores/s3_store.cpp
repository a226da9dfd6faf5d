#include "os/files.h"
#include "remote/stores/aws.h"
#include "remote/stores/credential_cache.h"
#include "remote/stores/http_store.h"
#include "remote/stores/object_leases.h"
#include "remote/stores/s3_xml.h"
#include "remote/stores/stores.h"

namespace kjit::remote {
namespace {

Url below(Url url, const std::string& path) {
  url.path += path;
  return url;
}

/// Its dates are in whole seconds.
std::chrono::milliseconds age_in(const HttpReply& reply) {
  using namespace std::chrono_literals;
  if (!reply.date || !reply.last_modified || *reply.date < *reply.last_modified - 1min) {
    return std::chrono::milliseconds::max();
  }
  return std::max(*reply.date - *reply.last_modified - 1s, 0s);
}

/// What the connections to one bucket share.
struct Account {
  AwsSettings variables;
  CredentialCache role{};
};

class S3Store final : public HttpStore, public ObjectLeases {
 public:
  S3Store(const Url& bucket, const std::string& path, const TlsFiles& tls, AwsSettings aws,
          std::shared_ptr<Account> account)
      : HttpStore(below(bucket, path), {aws.ca_file, tls.certificate, tls.key}),
        bucket_(bucket.path.empty() ? bucket.str() + '/' : bucket.str()),
        prefix_(path.empty() ? "" : path.substr(1) + '/'),
        aws_(std::move(aws)),
        account_(std::move(account)) {}

  std::optional<Page> list(const std::string& cursor, Deadline& deadline) override {
    const std::string url = concat(
        bucket_, '?', cursor.empty() ? "" : "continuation-token=" + percent_encode(cursor) + '&',
        "delimiter=%2F&list-type=2&prefix=", percent_encode(prefix_));
    const HttpReply reply = std::move(send({{.url = url}}, deadline).at(0));
    if (reply.status != 200) fail<CacheError>(reply);
    if (!contains(reply.body, "</ListBucketResult>")) throw CacheError("its list is not S3's");

    Page page;
    for (const std::string_view item : xml_elements(reply.body, "Contents")) {
      std::string name = os::file_name(xml_text(item, "Key"));
      const auto size = to_number<std::uint64_t>(xml_text(item, "Size"));
      if (is_object_name(name)) page.items.push_back({std::move(name), size.value_or(0)});
    }
    if (xml_text(reply.body, "IsTruncated") == "true") {
      page.next = xml_text(reply.body, "NextContinuationToken");
    }
    return page;
  }

 private:
  // A store that won't serve a lease may still serve entries, so these fail as writes do.
  Versions get_versions(std::span<const std::string> names, Deadline& deadline) override {
    Versions versions;
    for (HttpReply& reply : send(requests_for("GET", names), deadline)) {
      if (reply.status == 200) {
        const auto age = age_in(reply);
        versions.emplace_back(Version{std::move(reply.body), std::move(reply.etag), age});
      } else if (means_absent(reply)) {
        versions.emplace_back();
      } else {
        throw Declined(explain(reply));
      }
    }
    return versions;
  }

  bool put_if(std::span<const ConditionalPut> puts, Deadline& deadline) override {
    std::vector<HttpRequest> requests;
    for (const auto& [object, replaces] : puts) {
      auto& headers = requests.emplace_back(request_for("PUT", object.name, object.bytes)).headers;
      if (!replaces) headers.emplace_back("If-None-Match: *");
      if (replaces && !replaces->empty()) headers.push_back("If-Match: " + *replaces);
    }
    bool has_written_all = true;
    for (const HttpReply& reply : send(requests, deadline)) {
      // The condition failed, the object has gone, or the store knows no conditions.
      constexpr std::array refusals{412, 409, 404, 400, 501};
      if (!reply.is_success() && std::ranges::count(refusals, reply.status) == 0)
        fail<Declined>(reply);
      has_written_all &= reply.is_success();
    }
    return has_written_all;
  }

  void authorize(std::span<HttpRequest> requests, Deadline& deadline) override {
    credentials_ = aws_.uses_role() ? account_->role.get(aws_, deadline) : aws_.credentials;
    if (is_anonymous()) return;
    for (HttpRequest& request : requests) {
      sign(request, credentials_, aws_.region, std::chrono::system_clock::now());
    }
  }

  bool renews_credentials(const HttpReply& reply) override {
    constexpr std::array<std::string_view, 4> codes{"ExpiredToken", "InvalidAccessKeyId",
                                                    "InvalidToken", "TokenRefreshRequired"};
    if (reply.status / 100 != 4 || std::ranges::count(codes, xml_error_code(reply.body)) == 0) {
      return false;
    }
    account_->role.discard(credentials_);
    aws_ = account_->variables.with_files();
    return true;
  }

  bool means_absent(const HttpReply& reply) const override {
    return reply.status == 404 && xml_error_code(reply.body) != "NoSuchBucket";
  }

  std::string explain(const HttpReply& reply) const override {
    const std::string code = xml_error_code(reply.body);
    if (code.empty() || reply.status == 0) return HttpStore::explain(reply);
    const auto is = [&](auto... codes) { return ((code == codes) || ...); };
    return concat("S3 says ", code,
                  is("PermanentRedirect", "AuthorizationHeaderMalformed")
                      ? "; set AWS_REGION to the bucket's"
                  : is("PathStyleRequestNotAllowed", "SecondLevelDomainForbidden")
                      ? "; set KJIT_REMOTE_ADDRESSING_STYLE=virtual"
                  : reply.status == 403 && is_anonymous() ? "; no variable or file has credentials"
                                                          : "");
  }

  bool is_anonymous() const { return credentials_.key_id.empty(); }

  std::string bucket_;
  std::string prefix_;
  AwsSettings aws_;
  std::shared_ptr<Account> account_;
  AwsCredentials credentials_;  // Those of the latest requests.
};

}  // namespace

Connector s3_store(const Url& url, const TlsFiles& tls) {
  if (url.host.empty() || url.port != 0 || !url.user.empty() || !url.password.empty()) {
    throw InvalidArgument(
        "write s3://BUCKET/PREFIX, and give the endpoint and credentials in the AWS variables");
  }
  const std::shared_ptr<Account> account(new Account{AwsSettings::from_environment()});
  if (!tls.authorities.empty()) account->variables.ca_file = tls.authorities;
  // Each connection reads the files again, so credentials can be renewed while a job runs.
  return [=]() -> std::unique_ptr<Store> {
    const AwsSettings aws = account->variables.with_files();
    return std::make_unique<S3Store>(aws.bucket_url(url.host), url.path, tls, aws, account);
  };
}

}  // namespace kjit::remote
