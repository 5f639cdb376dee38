#include "iceberg/single_value.h"

#include <gtest/gtest.h>

namespace sluice::iceberg {
namespace {

TEST(SingleValue, TextMustBeAsTheSpecificationWritesIt) {
  struct Case {
    const char *type, *good, *bad;
  };
  for (const auto& [type, good, bad] : std::initializer_list<Case>{
           {"date", "2024-02-29", "2023-02-29"},
           {"date", "1970-01-01", "1970-1-1"},
           {"time", "22:31:08.123456", "24:00:00"},
           {"time", "22:31", "22:31.5"},
           {"timestamp", "2017-11-16T22:31:08", "2017-11-16 22:31:08"},
           {"timestamptz_ns", "2017-11-16T22:31:08.123456789+00:00", "2017-11-16T22:31:08+01:00"},
           {"decimal(9,2)", "-14.20", "14.2"},
           {"decimal(20,10)", "0E-10", "E-10"},
           {"fixed[2]", "00fF", "00"},
           {"binary", "", "0"},
           {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", "f79c3e09"}}) {
    EXPECT_TRUE(IsValueOfType(good, type)) << good;
    EXPECT_FALSE(IsValueOfType(bad, type)) << bad;
  }
  EXPECT_FALSE(IsValueOfType("x", "variant"));
  EXPECT_FALSE(IsValueOfType(std::int64_t{1} << 31, "int"));
}

}  // namespace
}  // namespace sluice::iceberg
