#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "storage/local/local_store.h"
#include "storage/object_store.h"
#include "storage/s3/s3.h"
#include "storage/storage_config.h"

namespace sluice {

// What the operator lets catalogs use.
struct StorageOptions {
  std::vector<Location> file_roots;
  bool any_file = false;  // lifts the limit to `file_roots`
  std::map<std::string, S3Keys, std::less<>> s3_keys;
};

// Gives each catalog its clients. Making one can block. Thread-safe.
class Storage {
 public:
  explicit Storage(StorageOptions options);

  // Rejects settings that name keys or files which the operator has not provided.
  void Check(const StorageConfig& config) const;

  std::shared_ptr<ObjectStore> StoreFor(const StorageConfig& config, const Location& location);
  // Requires config.CanVend().
  std::shared_ptr<CredentialSource> CredentialsFor(const StorageConfig& config);

 private:
  S3Clients ClientsFor(const S3Settings& settings);

  const StorageOptions options_;
  const std::shared_ptr<LocalStore> local_;
  std::mutex mutex_;
  std::vector<std::pair<S3Settings, S3Clients>> s3_clients_;
};

}  // namespace sluice
