#include "base/error.h"

namespace sluice {

void FailWith(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

}  // namespace sluice
