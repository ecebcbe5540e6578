// The cache on the disk, and what the plan does with it.
#include "base/cache.h"

#include "runs/durations.h"
#include "unit/scripted.h"

namespace samegrind {
namespace {

using Caching = Scripted;

TEST_F(Caching, AnEntryIsWholeOrMissing) {
  const Cache cache(path("cache"));
  const Digest key = digest_of("a");
  EXPECT_FALSE(cache.find(key));
  ASSERT_TRUE(cache.add(key, "content"));
  const std::optional<Cached> held = cache.find(key);
  const std::string entry = "cache/samegrind-entries/" + to_hex(key, 32);
  const std::string whole = read(entry);

  must("rm " + entry);
  EXPECT_EQ(held.value().content, "content");
  for (const std::string& damaged :
       {whole.substr(0, 9), whole.substr(1), "C" + whole.substr(1), std::string()}) {
    write(entry, damaged);
    EXPECT_FALSE(cache.find(key)) << damaged;
  }
  write("cache/samegrind-entries/" + to_hex(digest_of("b"), 32), whole);
  EXPECT_FALSE(cache.find(digest_of("b")));
  EXPECT_FALSE(Cache().add(key, "content"));
}

TEST_F(Caching, WhatWasUsedLongestAgoMakesRoom) {
  const Cache cache(path("cache"), 1000);
  const std::string content(250, 'x');
  write("cache/notes", "of the user");
  write("cache/samegrind-entries/draft", "of a killed process" + content);
  for (const char* name : {"a", "b"}) cache.add(digest_of(name), content);
  must(
      "touch -d 2001-01-01 cache/samegrind-entries/*; touch -d 2000-01-01 "
      "cache/samegrind-entries/draft cache/notes");
  ASSERT_TRUE(cache.find(digest_of("a")));
  for (const char* name : {"c", "d"}) cache.add(digest_of(name), content);
  EXPECT_EQ(list_folder(path("cache/samegrind-entries")).size(), 3);
  EXPECT_TRUE(cache.find(digest_of("a")));
  EXPECT_FALSE(cache.find(digest_of("b")));
  EXPECT_FALSE(cache.add(digest_of("e"), content + content + content));
  EXPECT_TRUE(exists("cache/notes"));
}

TEST_F(Caching, TheLongestProgramsComeFirstAfterThoseNeverTimed) {
  scripted_suite("repeats: 1", {{"p", ""}, {"q", ""}, {"r", ""}});
  const ExpandedSuite suite{loaded, Cases(loaded.programs.begin(), loaded.programs.end()),
                            loaded.settings};
  const Plan plan(suite, {});
  Durations first(plan, Cache(path("cache")));
  first.note(0, {.duration = std::chrono::seconds(1)});
  first.note(1, {.duration = std::chrono::seconds(5)});
  first.store();
  std::vector<size_t> positions = {0, 1, 2};
  Durations(plan, Cache(path("cache"))).put_longest_first({{0}, {1}, {2}}, positions);
  EXPECT_THAT(positions, ElementsAre(2, 1, 0));
}

}  // namespace
}  // namespace samegrind
