#include <gtest/gtest.h>

#include "catalog/drops.h"

namespace sluice {
namespace {

template <class... Arguments>
constexpr bool kCanDropWith = requires(catalog::Context& context, Arguments... arguments) {
  catalog::Drop(context, std::move(arguments)..., false);
};

TEST(Permit, AnOperationCompilesOnlyWithItsOwn) {
  EXPECT_TRUE(kCanDropWith<Permit<Action::kDropTable>>);
  EXPECT_FALSE(kCanDropWith<>);
  EXPECT_FALSE(kCanDropWith<Permit<Action::kLoadTable>>);
  EXPECT_FALSE(kCanDropWith<Decision>);
}

TEST(Permit, CannotBeMadeOrCopiedByAHandler) {
  EXPECT_FALSE(std::is_default_constructible_v<Decision>);
  EXPECT_FALSE(std::is_default_constructible_v<Permit<Action::kDropTable>>);
  EXPECT_FALSE(std::is_copy_constructible_v<Permit<Action::kDropTable>>);
}

}  // namespace
}  // namespace sluice
