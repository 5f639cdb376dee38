#pragma once

#include <string>
#include <string_view>

#include "metastore/entity.h"

namespace sluice {

// A record is a JSON object of the entity's members, by their C++ names. A member that is absent
// keeps its default, so adding one needs no migration; renaming one does.
std::string Encode(const Entity& entity);
EntityPtr Decode(std::string_view record);

}  // namespace sluice
