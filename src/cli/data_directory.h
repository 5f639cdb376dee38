#pragma once

#include <filesystem>
#include <string>

#include "authn/secrets.h"
#include "base/file.h"

namespace sluice::cli {

// The folder that holds a server's state. While this lives, no other process can use it.
class DataDirectory {
 public:
  // Creates the folder if need be.
  explicit DataDirectory(const std::filesystem::path& path);

  std::filesystem::path metastore() const { return path_ / "metastore.db"; }
  std::filesystem::path audit_trail() const { return path_ / "audit.jsonl"; }
  std::filesystem::path warehouse() const { return path_ / "warehouse"; }
  std::filesystem::path root_credentials() const { return path_ / "root-credentials.json"; }

  // SLUICE_SECRET_KEY, or else a key that is generated once and kept here.
  std::string SecretKey() const;

  // For the first start: from the environment, or else generated and written to root_credentials().
  ClientCredentials NewRootCredentials() const;

 private:
  std::filesystem::path path_;
  File lock_;
};

// Creates the folder and its parents durably, and returns its absolute path.
std::filesystem::path MakeFolder(const std::filesystem::path& path);

}  // namespace sluice::cli
