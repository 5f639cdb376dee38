#pragma once

// How names travel in URLs.

#include <string>
#include <string_view>
#include <vector>

#include "metastore/object_name.h"

namespace sluice::api {

// A catalog's prefix is its name, unless that would need escaping: clients differ on how.
std::string PrefixOf(std::string_view catalog);
std::string CatalogOfPrefix(std::string prefix);

// Splits a decoded namespace at the unit separator, and rejects bad levels.
std::vector<std::string> SplitLevels(std::string_view joined, std::string_view field);

// Where a client renews a table's credential, relative to the catalog's URI.
std::string CredentialsPath(const ObjectName& table);

}  // namespace sluice::api
