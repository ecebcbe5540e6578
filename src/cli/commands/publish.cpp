#include <cstdio>
#include <cstdlib>
#include <set>

#include "base/files.h"
#include "base/phrases.h"
#include "cli/commands/common.h"
#include "engine/job.h"
#include "report/formats.h"
#include "report/json.h"
#include "report/page.h"
#include "report/text.h"

namespace samegrind {
namespace {

std::string render(const Report& report, const std::string& format,
                   const Surroundings& surroundings, bool colour) {
  if (format == "json") return json_of(report, surroundings.trends);
  if (format == "junit") return junit_of(report);
  if (format == "bencher") return bencher_of(report);
  if (format == "benchmark-action") return benchmark_action_of(report);
  if (format == "sarif") return sarif_of(report, surroundings);
  if (format == "markdown") return markdown_of(report, surroundings);
  if (format == "html") return html_of(report, surroundings);
  return text_of(report, {colour, surroundings.results_folder, surroundings.trends});
}

std::pair<std::string, std::string> format_and_path(const std::string& text) {
  return name_and_value(text, "--report", "FORMAT=FILE");
}

void tell_github(const Report& report, const Surroundings& surroundings, bool output_is_text) {
  // The runner reads both streams, so another program's input can stay clean.
  const std::string annotations = annotations_of(report, surroundings.workspace);
  if (output_is_text) {
    write_standard_output(annotations);
  } else {
    std::fputs(annotations.c_str(), stderr);
  }
  const char* summary = std::getenv("GITHUB_STEP_SUMMARY");
  if (summary == nullptr || *summary == '\0') return;
  // GitHub drops a step's whole summary if it is larger, and earlier commands may have added to it.
  constexpr size_t largest = size_t{1} << 20U;
  try {
    const size_t room = largest - (is_file(summary) ? read_file(summary, largest).size() : 0);
    const std::string text = markdown_of(report, surroundings, room);
    if (text.size() <= room) append_to_file(summary, text);
  } catch (const Error& error) {
    print_diagnostic(std::string("no step summary: ") + error.what());
  }
}

}  // namespace

Strings report_formats() {
  return {"text", "json", "junit", "sarif", "markdown", "html", "bencher", "benchmark-action"};
}

void require_writable_reports(const Options& options, const Strings& taken) {
  if (options.reports.empty()) return;
  const Strings formats = report_formats();
  std::set<std::string> paths;
  for (const std::string& path : taken) paths.insert(real_path(path));
  for (const std::string& text : options.reports) {
    const auto [format, path] = format_and_path(text);
    if (!is_among(format, formats))
      throw input_error("--report: the format cannot be " + in_quotes(format) +
                        suggestion(format, formats));
    if (path.empty() || path == "-" || is_folder(path))
      throw input_error("--report: " + in_quotes(path) + " is no name for a file");
    // Whatever the command, no report is meant to take the place of one of these.
    const std::string target = real_path(path);
    if (target.ends_with(".golden") ||
        ((target.ends_with(".yaml") || target.ends_with(".yml")) && is_file(target) &&
         contains(read_file(target), "programs:")) ||
        file_name(target) == "samegrind.yaml" ||
        (contains(target, "/runs/") && run_file::is_ours(std::string(file_name(target)))) ||
        (is_file(target) && read_file(target, 4) == "\177ELF"))
      throw input_error("--report: " + path +
                        " is a golden file, a suite, a run's file or a program");
    if (!paths.insert(target).second)
      throw input_error("--report: " + path + " is already an input or an output");
    make_folders(parent_folder(path));
  }
}

ExitStatus publish(const Report& report, const Options& options, const std::string& results_folder,
                   const std::string& suite, const Trends* trends) {
  const Surroundings surroundings{Workspace(), results_folder, suite, trends};
  // A file that cannot be written must not cost the user the rest.
  std::optional<Error> failure;
  for (const std::string& text : options.reports) {
    const auto [format, path] = format_and_path(text);
    try {
      write_file(path, render(report, format, surroundings, false));
    } catch (const Error& error) {
      failure = error;
    }
  }
  write_standard_output(render(report, options.format, surroundings, output_wants_colour()));
  const char* actions = std::getenv("GITHUB_ACTIONS");
  if (actions != nullptr && std::string_view(actions) == "true")
    tell_github(report, surroundings, options.format == "text");
  if (failure) throw Error(*failure);
  return status_of(report.verdict());
}

}  // namespace samegrind
