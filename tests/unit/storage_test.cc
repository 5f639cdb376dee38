#include <gtest/gtest.h>

#include "base/error.h"
#include "storage/location.h"
#include "storage/s3/session_policy.h"

namespace sluice {
namespace {

TEST(Location, ContainsOnlyItsOwnFiles) {
  const Location table = Location::Parse("s3://lake/orders/");
  for (const char* inside : {"s3://lake/orders", "s3a://lake/orders/data/1.parquet"}) {
    EXPECT_TRUE(table.Contains(Location::Parse(inside))) << inside;
  }
  for (const char* outside :
       {"s3://lake/orders_old", "s3://lake", "s3://lake/Orders", "file:///lake/orders"}) {
    EXPECT_FALSE(table.Contains(Location::Parse(outside))) << outside;
  }
}

TEST(Location, SpellingsOfAFileAreEqualAndKept) {
  for (const char* uri : {"file:/a/b", "file:///a/b", "/a/b"}) {
    EXPECT_EQ(Location::Parse(uri), Location::Parse("file:///a/b/"));
    EXPECT_EQ(Location::Parse(uri).uri(), uri);
  }
}

TEST(Location, RefusesWhatIsDoubtful) {
  for (const char* uri :
       {"", "/", "a/b", "s3://", "s3://b//", "s3://b/./x", "s3://b/%2E%2e", "s3://b/a%2Fb",
        "s3://b/*", "s3://b/a\n", "s3://b/a#b", "s3://u@b/a", "file://host/a", "http://b/a"}) {
    EXPECT_THROW(Location::Parse(uri), Error) << uri;
  }
}

TEST(SessionPolicy, NamesOnlyTheCatalogsKmsKeysInItsPartition) {
  const Location table = Location::Parse("s3://lake/orders");
  S3Settings settings{.role_arn = "arn:aws-cn:iam::1:role/r"};
  EXPECT_FALSE(SessionPolicy(settings, table, Access::kReadWrite).contains("kms"));

  settings.current_kms_key = "arn:aws-cn:kms:r:1:key/k";
  const json::value policy = ParseJson(SessionPolicy(settings, table, Access::kRead));
  EXPECT_EQ(policy.at_pointer("/Statement/0/Resource/0"), "arn:aws-cn:s3:::lake/orders/*");
  EXPECT_EQ(Serialize(policy.at_pointer("/Statement/3")),
            R"({"Effect":"Allow","Action":["kms:DescribeKey","kms:Decrypt"],)"
            R"("Resource":["arn:aws-cn:kms:r:1:key/k"]})");
  EXPECT_THROW(SessionPolicy(settings, Location::Parse("s3://lake"), Access::kRead), Error);
}

}  // namespace
}  // namespace sluice
