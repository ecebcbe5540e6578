// Whose code something is.
#include "engine/own_code.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

TEST(Owners, AnObjectGoesByItsNameAndItsFolder) {
  const OwnCode own{{"/p/app", "/usr/bin/python3"}};
  for (const auto& [object, owner] : std::vector<std::pair<const char*, Owner>>{
           {"/p/app", Owner::own},
           {"/usr/bin/python3", Owner::own},
           {"/p/libparse.so", Owner::project},
           {"/p/libstdc++.so.6", Owner::project},
           {"/prefix/libparse.so", Owner::library},
           {"/p/libsamegrind-pins.so", Owner::samegrind},
           {"/usr/libexec/valgrind/vgpreload_core-amd64-linux.so", Owner::profiler},
           {"/usr/lib/ld-linux-x86-64.so.2", Owner::loader},
           {"/lib/libc.so.6", Owner::runtime},
           {"/opt/libc.so.6", Owner::bundled_runtime},
           {"/usr/bin/timeout", Owner::system},
           {"???", Owner::unknown}})
    EXPECT_EQ(owner_of({.object = object}, own, {"/p"}), owner) << object;
}

TEST(Owners, AProjectMayLieInAFolderWhoseNameBeginsWithLib) {
  EXPECT_EQ(owner_of({.object = "/library/libparse.so"}, {}, {"/library"}), Owner::project);
  EXPECT_EQ(owner_of({.object = "/usr/lib/libz.so.1"}, {}, {"/"}), Owner::system);
}

TEST(Owners, AFunctionOfAnOwnObjectMayBeTheToolchains) {
  const auto of = [](const char* name, const char* file) {
    return owner_of({name, "/p/app", file}, {{"/p/app"}});
  };
  EXPECT_EQ(of("parse", "/usr/include/c++/12/vector"), Owner::own);
  EXPECT_EQ(of("void std::sort<int*>(int*)", "/usr/include/c++/12/algo.h"),
            Owner::standard_library);
  EXPECT_EQ(of("_start", "???"), Owner::startup);
  EXPECT_EQ(of("__strlen_avx2", "???"), Owner::bundled_runtime);
  EXPECT_EQ(of("__helper", "/p/a.c"), Owner::own);
  EXPECT_EQ(of("__cpu_indicator_init", "???"), Owner::own);
  EXPECT_EQ(of("runtime.mallocgc", "/go/src/runtime/malloc.go"), Owner::go_runtime);
  EXPECT_EQ(owner_of({"__tls_get_addr", "/lib/ld-linux.so.2"}), Owner::runtime);
}

TEST(Owners, ASourceFileCanBeAskedAboutAlone) {
  EXPECT_EQ(owner_of({.file = "/rustc/1/library/core/src/lib.rs"}), Owner::standard_library);
  EXPECT_EQ(owner_of({.file = "/home/u/.cargo/registry/src/a.rs"}), Owner::package);
  EXPECT_FALSE(is_dependency(owner_of({.file = "/p/a.c"})));
}

}  // namespace
}  // namespace samegrind
