#include "runs/results/summary.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/files.h"
#include "runs/results/records.h"
#include "runs/results/results_folder.h"

namespace samegrind {
namespace {

Error cut_short(const std::string& path) {
  return machine_error(shown_path(path) + ": the file is cut short");
}

Manifest read_checked(const std::string& path,
                      const std::function<void(const RecordLine&)>& visit) {
  std::optional<Manifest> manifest;
  Hasher before;
  read_records(path, Damage::refuse, [&](const RecordLine& record) {
    if (record.kind == "seal") {
      auto [digest, found] = record.as<std::pair<Digest, Manifest>>();
      if (digest == before.finish()) manifest = std::move(found);
    } else {
      visit(record);
    }
    before.append(record.line);
    before.append("\n");
  });
  if (!manifest) throw cut_short(path);
  return *manifest;
}

}  // namespace

void write_summary(const std::string& path, const Manifest& manifest, const Results& results) {
  std::string text = record_of("results", results);
  for (const Finding& finding : results.report.findings) text += record_of("finding", finding);
  if (results.report.matrix) {
    // Encoding changes nothing.
    for (const Sample& run : results.report.matrix->runs)
      text += record_of("run", codec::ReportedRun{const_cast<Sample&>(run)});
  }
  // No line can then go missing unnoticed.
  text += record_of("seal", std::pair(digest_of(text), manifest));
  write_file(path, text);
}

Manifest read_manifest(const std::string& path) {
  return read_checked(path, [](const RecordLine&) {});
}

Results read_results(const std::string& path) {
  Results results;
  read_checked(path, [&](const RecordLine& record) {
    if (record.kind == "results") {
      results = record.as<Results>();
    } else if (record.kind == "finding") {
      results.report.findings.push_back(record.as<Finding>());
    } else if (record.kind == "run") {
      codec::ReportedRun reported{results.report.matrix.value().runs.emplace_back()};
      codec::decode(record.value(), reported);
    }
  });
  if (!results.report.matrix) throw cut_short(path);
  return results;
}

Results results_in(const std::string& folder) {
  if (const std::string why = why_not_results(folder); !why.empty())
    throw input_error(folder + " " + why);
  const std::string summary = join_path(folder, results_file::summary);
  if (!is_file(summary)) {
    throw machine_error(
        fmt::format("{} holds no finished results of run or merge. If a run into it was cut short, "
                    "`samegrind run --resume` finishes that",
                    folder));
  }
  try {
    Results results = read_results(summary);
    const std::string root = real_path(folder);
    for (Sample& run : results.report.matrix.value().runs) run.root = root;
    return results;
  } catch (const Error& error) {
    throw input_error(error.what());
  }
}

}  // namespace samegrind
