#include <gtest/gtest.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/gzip.h"
#include "base/text.h"
#include "base/units.h"

namespace sluice {
namespace {

TEST(Cache, StaysWithinItsBytesAndKeepsWhatIsRead) {
  Cache<int, int> cache(35'000);
  for (int key = 0; key < 100; ++key) {
    cache.Put(key, std::make_shared<int>(key), 10'000);
    ASSERT_NE(cache.Find(0), nullptr) << key;
  }
  int kept = 0;
  for (int key = 0; key < 100; ++key) kept += cache.Find(key) ? 1 : 0;
  EXPECT_EQ(kept, 3);

  cache.Put(0, std::make_shared<int>(1), 40'000);
  EXPECT_EQ(cache.Find(0), nullptr) << "too large to keep, and the old value must not stay";
}

TEST(Gzip, FramesCompressedBlocksWithTextOfAnyLength) {
  const std::string middle(100'000, 'm');
  const Deflated deflated = Deflate(middle);
  for (const std::size_t size : {0, 1, 65'535, 65'536, 200'000}) {
    const std::string edge(size, 'e');
    std::string before = edge;
    std::string after = edge;
    FrameAsGzip(before, deflated, after);
    EXPECT_EQ(Gunzip(before.append(deflated.blocks).append(after), kMiB),
              fmt::format("{0}{1}{0}", edge, middle));
  }
}

TEST(Gzip, RefusesWhatIsCutShortOrTooLarge) {
  const std::string packed = Gzip(std::string(kMiB, 'x'));
  EXPECT_EQ(Gunzip(packed + packed, 2 * kMiB).size(), 2 * kMiB);
  EXPECT_THROW(Gunzip(packed, kMiB - 1), Error);
  EXPECT_THROW(Gunzip(packed.substr(0, packed.size() - 1), kMiB), Error);
  EXPECT_THROW(Gunzip("", kMiB), Error);
}

TEST(Units, NeedAUnitUnlessZero) {
  EXPECT_EQ(ParseDuration("7D"), std::chrono::days(7));
  EXPECT_EQ(ParseDuration("0"), Duration(0));
  EXPECT_EQ(ParseSize("8 mib"), 8 * kMiB);
  for (const char* text : {"", "7", "-1s", "1.5h", "s", "99999999999999999d"}) {
    EXPECT_EQ(ParseDuration(text), std::nullopt) << text;
  }
}

TEST(Text, IsTruncatedBetweenCharacters) {
  EXPECT_EQ(Truncate("aé", 2), "a");
  EXPECT_EQ(Truncate("aé", 3), "aé");
}

}  // namespace
}  // namespace sluice
