#include "base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "base/error.h"
#include "base/text.h"

namespace sluice {
namespace {

unsigned char* Bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
const unsigned char* Bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

void Require(bool succeeded) {
  if (!succeeded) Fail(ErrorKind::kInternal, "OpenSSL failed");
}

}  // namespace

std::string RandomHex(std::size_t bytes) {
  std::string random(bytes, '\0');
  Require(RAND_bytes(Bytes(random), static_cast<int>(bytes)) == 1);
  return ToHex(random);
}

std::string Sha256Hex(std::string_view data) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  Require(SHA256(Bytes(data), data.size(), Bytes(digest)) != nullptr);
  return ToHex(digest);
}

std::string HmacSha256(std::string_view key, std::string_view data) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  Require(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), Bytes(data), data.size(),
               Bytes(digest), nullptr) != nullptr);
  return digest;
}

bool SecretsEqual(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace sluice
