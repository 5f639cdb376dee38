#pragma once

#include <memory>
#include <string>

#include "storage/object_store.h"
#include "storage/storage_config.h"

namespace sluice {

struct S3Keys {
  std::string access_key_id;
  std::string secret_access_key;
};

struct S3Clients {
  std::shared_ptr<ObjectStore> store;
  std::shared_ptr<CredentialSource> credentials;
};

// Clients that sign with `keys`, or with the AWS SDK's default credential chain if it is null.
S3Clients ConnectToS3(const S3Settings& settings, const S3Keys* keys);

}  // namespace sluice
