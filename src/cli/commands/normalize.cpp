#include "base/files.h"
#include "base/gzip.h"
#include "cli/commands/common.h"
#include "profile/canonical.h"
#include "profile/profile_file.h"

namespace samegrind {

ExitStatus normalize_command(const Options& options) {
  if (options.arguments.size() != 1) throw input_error("normalize needs one profile, or -");
  const std::string name = input_name(options.arguments[0]);
  Strings doubts;
  Profile profile = read_sound_profile(options.arguments[0], doubts);
  for (const std::string& doubt : doubts) print_diagnostic(doubt);
  drop_basic_blocks(profile);
  if (options.merge_parts && !merge_parts(profile)) {
    throw input_error(name +
                      ": the parts cannot be merged, since their events or positions differ");
  }
  const CanonicalOrder order(profile);
  if (order.overflows()) {
    throw Error(ExitStatus::failed,
                name + ": costs or counts overflow 64 bits when they are summed");
  }
  const auto plain = [&](const ByteSink& write) { write_profile(profile, order, write); };
  if (options.output.empty() || options.output == "-") {
    plain(write_standard_output);
  } else if (options.output.ends_with(".gz")) {
    write_file(options.output, [&](const ByteSink& write) { write_gzipped(plain, write); });
  } else {
    write_file(options.output, plain);
  }
  return ExitStatus::passed;
}

}  // namespace samegrind
