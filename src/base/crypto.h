#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sluice {

// `bytes` random bytes fit for a secret, in hex.
std::string RandomHex(std::size_t bytes);

std::string Sha256Hex(std::string_view data);
std::string HmacSha256(std::string_view key, std::string_view data);

// Takes the same time wherever the two differ.
bool SecretsEqual(std::string_view a, std::string_view b);

}  // namespace sluice
