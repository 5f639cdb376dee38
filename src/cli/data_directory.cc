#include "cli/data_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/crypto.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/environment.h"

namespace sluice::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSecretKeyBytes = 32;

fs::path MakePrivateFolder(const fs::path& path) {
  const bool is_new = !exists(path);
  fs::path made = MakeFolder(path);
  if (is_new) permissions(made, fs::perms::owner_all);
  return made;
}

// Secrets that come from files often end in a line break.
std::string SecretFromEnvironment(const char* name) {
  return std::string(Trim(EnvironmentVariable(name).value_or("")));
}

}  // namespace

fs::path MakeFolder(const fs::path& path) {
  fs::path folder = absolute(path).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  if (is_directory(folder)) return folder;
  const fs::path parent = MakeFolder(folder.parent_path());
  if (mkdir(folder.c_str(), ACCESSPERMS) != 0 && !is_directory(folder)) {
    FailFromErrno("make the folder", folder.native());
  }
  File::Open(parent, O_RDONLY | O_DIRECTORY).Sync();
  return folder;
}

DataDirectory::DataDirectory(const fs::path& path)
    : path_(MakePrivateFolder(path)), lock_(File::Open(path_ / "lock", O_RDWR | O_CREAT)) {
  if (flock(lock_.descriptor(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno != EWOULDBLOCK) FailFromErrno("lock", lock_.path());
  Fail(ErrorKind::kUnavailable,
       "the data directory {} is in use by another Sluice process: stop it, or choose another "
       "--data-dir",
       path_.native());
}

std::string DataDirectory::SecretKey() const {
  std::string source = "SLUICE_SECRET_KEY";
  std::string hex = SecretFromEnvironment(source.c_str());
  if (hex.empty()) {
    source = path_ / "secret.key";
    if (!fs::exists(source)) WritePrivateFile(source, RandomHex(kSecretKeyBytes) + '\n');
    hex = Trim(File::Open(source, O_RDONLY).ReadAll());
  }
  const auto key = FromHex(hex);
  if (!key || key->size() != kSecretKeyBytes) Reject("{} must hold 64 hex digits", source);
  return *key;
}

ClientCredentials DataDirectory::NewRootCredentials() const {
  ClientCredentials root(SecretFromEnvironment("SLUICE_ROOT_CLIENT_ID"),
                         SecretFromEnvironment("SLUICE_ROOT_CLIENT_SECRET"));
  if (root.client_id.empty() != root.client_secret.empty()) {
    Reject("set both SLUICE_ROOT_CLIENT_ID and SLUICE_ROOT_CLIENT_SECRET, or neither");
  }
  if (!root.client_id.empty()) {
    CheckClientId(root.client_id, "SLUICE_ROOT_CLIENT_ID");
    fs::remove(root_credentials());  // from a first start that did not finish
    return root;
  }
  root = ClientCredentials::Generate();
  const json::object file{{"client_id", root.client_id}, {"client_secret", root.client_secret}};
  WritePrivateFile(root_credentials(), Serialize(file) + '\n');
  return root;
}

}  // namespace sluice::cli
