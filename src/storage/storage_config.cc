#include "storage/storage_config.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace sluice {
namespace {

constexpr std::size_t kMaxAllowedLocations = 1000;

void CheckText(const Input& text) {
  if (HasControlCharacter(text.String())) text.Reject("must not hold control characters");
}

void CheckRegion(const Input& region) {
  if (!std::ranges::all_of(region.String(), IsPlainCharacter))
    region.Reject("is not a region name");
}

// A wildcard would widen the session policy that names the resource.
void CheckArn(const Input& arn) {
  CheckText(arn);
  if (!arn.String().starts_with("arn:") ||
      arn.String().find_first_of("*?$ ") != std::string::npos) {
    arn.Reject("must be an ARN without wildcards");
  }
}

void CheckUrl(const Input& url) {
  CheckText(url);
  const std::string_view text = url.String();
  if ((!text.starts_with("https://") && !text.starts_with("http://")) || text.ends_with("//") ||
      text.find_first_of("@?# ") != std::string::npos) {
    url.Reject("must be an http:// or https:// URL with no user name or query");
  }
}

struct TextSetting {
  std::string_view key;
  std::string S3Settings::* member;
  void (*check)(const Input&);
};
constexpr auto kTextSettings = std::to_array<TextSetting>({
    {"storageName", &S3Settings::key_name, CheckText},
    {"roleArn", &S3Settings::role_arn, CheckArn},
    {"externalId", &S3Settings::external_id, CheckText},
    {"userArn", &S3Settings::user_arn, CheckArn},
    {"region", &S3Settings::region, CheckRegion},
    {"endpoint", &S3Settings::endpoint, CheckUrl},
    {"endpointInternal", &S3Settings::endpoint_internal, CheckUrl},
    {"stsEndpoint", &S3Settings::sts_endpoint, CheckUrl},
    {"currentKmsKey", &S3Settings::current_kms_key, CheckArn},
});

constexpr auto kFlags = std::to_array<std::pair<std::string_view, bool S3Settings::*>>({
    {"pathStyleAccess", &S3Settings::path_style},
    {"stsUnavailable", &S3Settings::sts_unavailable},
    {"kmsUnavailable", &S3Settings::kms_unavailable},
});

S3Settings ParseS3(const Input& info) {
  S3Settings s3;
  for (const auto& [key, member, check] : kTextSettings) {
    s3.*member = info.OptionalString(key);
    if (!(s3.*member).empty()) check(info[key]);
  }
  for (const auto& [key, member] : kFlags) s3.*member = info.OptionalBool(key);
  for (const Input& key : info.OptionalItems("allowedKmsKeys")) {
    CheckArn(key);
    s3.allowed_kms_keys.emplace_back(key.String());
  }
  const bool is_aws =
      s3.endpoint.empty() && s3.endpoint_internal.empty() && s3.sts_endpoint.empty();
  if (is_aws && !s3.sts_unavailable && s3.role_arn.empty()) {
    info.Reject("needs a roleArn to vend credentials on AWS, or else stsUnavailable");
  }
  return s3;
}

}  // namespace

StorageConfig StorageConfig::Parse(const Input& info) {
  StorageConfig config;
  const Input type = info["storageType"];
  if (EqualsIgnoreCase(type.String(), "S3")) {
    config.scheme = Scheme::kS3;
    config.s3 = ParseS3(info);
  } else if (!EqualsIgnoreCase(type.String(), "FILE")) {
    type.Reject(fmt::format("is {}; the supported types are S3 and FILE", type.String()));
  }
  for (const Input& uri : info.OptionalItems("allowedLocations")) {
    if (config.allowed_locations.size() == kMaxAllowedLocations) {
      uri.Reject(fmt::format("is past the limit of {} locations", kMaxAllowedLocations));
    }
    config.allowed_locations.push_back(Location::Parse(uri.String(), uri.path()));
    if (config.allowed_locations.back().scheme() != config.scheme) {
      uri.Reject(fmt::format("is not a location of storage type {}", type.String()));
    }
  }
  return config;
}

json::object StorageConfig::ToJson() const {
  json::array allowed;
  for (const Location& location : allowed_locations) allowed.emplace_back(location.uri());
  json::object info{{"storageType", scheme == Scheme::kS3 ? "S3" : "FILE"}};
  info["allowedLocations"] = std::move(allowed);
  if (scheme != Scheme::kS3) return info;
  for (const TextSetting& setting : kTextSettings) {
    if (!(s3.*setting.member).empty()) info[setting.key] = s3.*setting.member;
  }
  for (const auto& [key, member] : kFlags) info[key] = s3.*member;
  if (!s3.allowed_kms_keys.empty()) info["allowedKmsKeys"] = sluice::ToJson(s3.allowed_kms_keys);
  return info;
}

bool StorageConfig::Allows(const Location& location) const {
  return std::ranges::any_of(allowed_locations,
                             [&](const Location& allowed) { return allowed.Contains(location); });
}

void StorageConfig::AppendClientSettings(std::string& out) const {
  if (scheme != Scheme::kS3) return;
  // Java's client will not start without a region, though most S3-compatible stores ignore it.
  const std::string_view fallback = s3.endpoint.empty() ? "" : "us-east-1";
  if (const std::string_view region = s3.region.empty() ? fallback : s3.region; !region.empty()) {
    AppendMember(out, "client.region", region);
    AppendMember(out, "s3.region", region);
  }
  if (!s3.endpoint.empty()) AppendMember(out, "s3.endpoint", s3.endpoint);
  if (s3.path_style) AppendMember(out, "s3.path-style-access", "true");
}

}  // namespace sluice
