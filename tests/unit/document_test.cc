#include "iceberg/document.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace sluice::iceberg {
namespace {

TEST(Draft, CopiesWhatItDoesNotTouchByteForByte) {
  Draft draft(Document::Parse(
      "\xEF\xBB\xBF{ \"odd\\u0041\": [1.10, 1e2, \"\\u00e9 \"],\r\n \"n\": 1,"
      R"("snapshots": [{"x": 0.10, "timestamp-ms": 5, "snapshot-id": 9223372036854775807}]})"));
  draft.Set("n", 1);
  EXPECT_FALSE(draft.Changed());

  draft.Set("n", 2);
  draft.Append(History::kSnapshots, 7, 6, {{"snapshot-id", 7}, {"timestamp-ms", 6}});
  const DocumentPtr next = draft.Finish();
  EXPECT_EQ(next->text(), R"({"oddA":[1.10,1e2,"\u00e9 "],"n":2,"snapshots":[)"
                          R"({"x":0.10,"timestamp-ms":5,"snapshot-id":9223372036854775807},)"
                          R"({"snapshot-id":7,"timestamp-ms":6}]})");
  EXPECT_EQ(next->history(History::kSnapshots).front().snapshot_id, 9223372036854775807);
  EXPECT_EQ(Draft(next).Finish()->text(), next->text());
}

TEST(Document, RefusesWhatCouldBreakOutOfAResponse) {
  const std::string deep = R"({"a":)" + std::string(100'000, '[') + std::string(100'000, ']') + '}';
  for (const std::string& text :
       std::vector<std::string>{"", "[]", R"({"a":1},"config":{})", R"({"a":[1,]})",
                                R"({"a":1,"\u0061":2})", R"({"snapshots":[1]})",
                                R"({"snapshots":[{"snapshot-id":1.5,"timestamp-ms":1}]})", deep}) {
    EXPECT_THROW(Document::Parse(text), Error) << text.substr(0, 60);
  }
}

}  // namespace
}  // namespace sluice::iceberg
