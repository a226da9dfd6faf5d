#include "os/files.h"
#include "remote/stores/aws.h"
#include "remote/stores/http_store.h"
#include "remote/stores/stores.h"

namespace kjit::remote {
namespace {

/// What stands in each `<tag>` of S3's XML, whose elements have no attributes below the root.
std::vector<std::string_view> elements(std::string_view xml, std::string_view tag) {
  const std::string start = concat('<', tag, '>');
  const std::string end = concat("</", tag, '>');
  std::vector<std::string_view> found;
  for (std::size_t at = xml.find(start); at != xml.npos; at = xml.find(start)) {
    xml.remove_prefix(at + start.size());
    const std::size_t length = xml.find(end);
    if (length == xml.npos) break;
    found.push_back(xml.substr(0, length));
  }
  return found;
}

std::string text_of(std::string_view xml, std::string_view tag) {
  const auto found = elements(xml, tag);
  std::string text(found.empty() ? "" : found[0]);
  for (const auto& [entity, letter] :
       {std::pair{"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}}) {
    text = replace_all(text, entity, letter);
  }
  return text;
}

/// AWS wants the bucket in the host's name, unless it has a dot, which no certificate would match.
/// Other endpoints take it in the path.
Url bucket_url(const std::string& bucket, const AwsSettings& aws) {
  Url url{.scheme = "https", .host = concat("s3.", aws.region, ".amazonaws.com")};
  if (aws.region.starts_with("cn-")) url.host += ".cn";
  if (!aws.endpoint.empty()) {
    const std::string lowered = lower(aws.endpoint);
    if (!lowered.starts_with("http://") && !lowered.starts_with("https://")) {
      throw InvalidArgument("the AWS endpoint must start with http:// or https://");
    }
    url = Url::parse(aws.endpoint);
  } else if (!contains(bucket, ".")) {
    url.host = concat(bucket, '.', url.host);
    return url;
  }
  url.path += '/' + bucket;
  return url;
}

Url below(Url url, const std::string& path) {
  url.path += path;
  return url;
}

class S3Store final : public HttpStore {
 public:
  S3Store(const Url& bucket, const std::string& path, AwsSettings aws)
      : HttpStore(below(bucket, path), aws.ca_file),
        bucket_(bucket.path.empty() ? bucket.str() + '/' : bucket.str()),
        prefix_(path.empty() ? "" : path.substr(1) + '/'),
        aws_(std::move(aws)) {}

  std::optional<Page> list(const std::string& cursor, Deadline& deadline) override {
    const std::string url = concat(
        bucket_, '?', cursor.empty() ? "" : "continuation-token=" + percent_encode(cursor) + '&',
        "delimiter=%2F&list-type=2&prefix=", percent_encode(prefix_));
    const HttpReply reply = std::move(send({{.url = url}}, deadline).at(0));
    if (reply.status != 200) throw CacheError(explain(reply));
    if (!contains(reply.body, "</ListBucketResult>")) throw CacheError("its list is not S3's");

    Page page;
    for (const std::string_view item : elements(reply.body, "Contents")) {
      std::string name = os::file_name(text_of(item, "Key"));
      const auto size = to_number<std::uint64_t>(text_of(item, "Size"));
      if (is_object_name(name)) page.items.push_back({std::move(name), size.value_or(0)});
    }
    if (text_of(reply.body, "IsTruncated") == "true") {
      page.next = text_of(reply.body, "NextContinuationToken");
    }
    return page;
  }

 private:
  void authorize(HttpRequest& request) const override {
    if (is_anonymous()) return;
    sign(request, aws_.credentials, aws_.region, std::chrono::system_clock::now());
  }

  bool means_absent(const HttpReply& reply) const override {
    return reply.status == 404 && text_of(reply.body, "Code") != "NoSuchBucket";
  }

  std::string explain(const HttpReply& reply) const override {
    const std::string code = text_of(reply.body, "Code");
    if (!is_identifier(code) || code.size() > 64) return HttpStore::explain(reply);
    const bool is_region = code == "PermanentRedirect" || code == "AuthorizationHeaderMalformed";
    return concat("S3 says ", code,
                  is_region                               ? "; set AWS_REGION to the bucket's"
                  : reply.status == 403 && is_anonymous() ? "; no variable or file has credentials"
                                                          : "");
  }

  bool is_anonymous() const { return aws_.credentials.key_id.empty(); }

  std::string bucket_;
  std::string prefix_;
  AwsSettings aws_;
};

}  // namespace

Connector s3_store(const Url& url, const std::string& ca_file) {
  if (url.host.empty() || url.port != 0 || !url.user.empty() || !url.password.empty()) {
    throw InvalidArgument(
        "write s3://BUCKET/PREFIX, and give the endpoint and credentials in the AWS variables");
  }
  AwsSettings variables = AwsSettings::from_environment();
  if (!ca_file.empty()) variables.ca_file = ca_file;
  // Each connection reads the files again, so credentials can be renewed while a job runs.
  return [=] {
    const AwsSettings aws = variables.with_files();
    return std::make_unique<S3Store>(bucket_url(url.host, aws), url.path, aws);
  };
}

}  // namespace kjit::remote
