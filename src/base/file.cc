#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/error.h"

namespace sluice {

void FailFromErrno(std::string_view doing, std::string_view path) {
  Fail(ErrorKind::kUnavailable, "cannot {} {}: {}", doing, path,
       std::generic_category().message(errno));
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::Open(const std::filesystem::path& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) FailFromErrno("open", path.native());
  return {descriptor, path.native()};
}

std::size_t File::Size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) FailFromErrno("inspect", path_);
  return static_cast<std::size_t>(status.st_size);
}

std::string File::ReadAll() const {
  std::string bytes;
  bytes.reserve(Size());
  std::array<char, 65536> chunk;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, chunk.data(), chunk.size()))) {
    if (count < 0) FailFromErrno("read", path_);
    bytes.append(chunk.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

void File::WriteAll(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) FailFromErrno("write", path_);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::Sync() const {
  if (fsync(descriptor_) != 0) FailFromErrno("sync", path_);
}

void File::ReleasePages() const { posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); }

void WritePrivateFile(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::path partial = path.native() + ".partial";
  const File file = File::Open(partial, O_WRONLY | O_CREAT | O_TRUNC);
  file.WriteAll(bytes);
  file.Sync();
  std::filesystem::rename(partial, path);
  File::Open(path.parent_path(), O_RDONLY | O_DIRECTORY).Sync();
}

}  // namespace sluice
