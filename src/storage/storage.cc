#include "storage/storage.h"

#include <algorithm>

#include "base/error.h"

namespace sluice {
namespace {

constexpr std::size_t kMaxS3Clients = 256;

}  // namespace

Storage::Storage(StorageOptions options)
    : options_(std::move(options)),
      local_(std::make_shared<LocalStore>(options_.file_roots, options_.any_file)) {}

void Storage::Check(const StorageConfig& config) const {
  if (config.scheme == Scheme::kFile) {
    for (const Location& allowed : config.allowed_locations) local_->CheckReachable(allowed);
  } else if (!config.s3.key_name.empty() && !options_.s3_keys.contains(config.s3.key_name)) {
    Reject("Field 'storageName' is '{}', which is not under storage.s3-keys in the configuration",
           config.s3.key_name);
  }
}

std::shared_ptr<ObjectStore> Storage::StoreFor(const StorageConfig& config,
                                               const Location& location) {
  if (location.scheme() == Scheme::kFile) return local_;
  if (config.scheme != Scheme::kS3) Reject("The catalog has no S3 storage for {}", location.uri());
  return ClientsFor(config.s3).store;
}

std::shared_ptr<CredentialSource> Storage::CredentialsFor(const StorageConfig& config) {
  return ClientsFor(config.s3).credentials;
}

S3Clients Storage::ClientsFor(const S3Settings& settings) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [known, clients] : s3_clients_) {
    if (known == settings) return clients;
  }
  const S3Keys* keys = nullptr;
  if (!settings.key_name.empty()) {
    const auto named = options_.s3_keys.find(settings.key_name);
    if (named == options_.s3_keys.end()) {
      Fail(ErrorKind::kUnavailable, "storage.s3-keys has no entry '{}'", settings.key_name);
    }
    keys = &named->second;
  }
  if (s3_clients_.size() == kMaxS3Clients) s3_clients_.erase(s3_clients_.begin());
  return s3_clients_.emplace_back(settings, ConnectToS3(settings, keys)).second;
}

}  // namespace sluice
