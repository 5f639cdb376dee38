#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "storage/location.h"

namespace sluice {

struct S3Settings {
  std::string key_name;  // of a key pair in the server's configuration; empty for the default chain
  std::string role_arn;
  std::string external_id;
  std::string user_arn;
  std::string region;
  std::string endpoint;
  std::string endpoint_internal;
  std::string sts_endpoint;
  std::string current_kms_key;
  std::vector<std::string> allowed_kms_keys;
  bool path_style = false;
  bool sts_unavailable = false;
  bool kms_unavailable = false;

  bool operator==(const S3Settings&) const = default;
};

// Where a catalog may keep its tables, and how that storage is reached. Holds no secret.
struct StorageConfig {
  Scheme scheme = Scheme::kFile;
  std::vector<Location> allowed_locations;
  S3Settings s3;

  // Reads and writes the management API's StorageConfigInfo.
  static StorageConfig Parse(const Input& info);
  json::object ToJson() const;

  bool Allows(const Location& location) const;
  bool CanVend() const { return scheme == Scheme::kS3 && !s3.sts_unavailable; }

  // Appends, as JSON members, the settings that a client needs besides a credential.
  void AppendClientSettings(std::string& out) const;

  bool operator==(const StorageConfig&) const = default;
};

}  // namespace sluice
