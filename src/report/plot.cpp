#include "report/plot.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/phrases.h"
#include "report/nightly.h"

namespace samegrind {
namespace {

constexpr double plot_height = 130;
constexpr double plot_top = 14;
constexpr double plot_bottom = plot_height - 24;

/// Where nights and values lie in the picture.
struct Axes {
  Extent extent;
  double left = 0;
  double step = 0;

  [[nodiscard]] double x(size_t night) const {
    return left + step * (static_cast<double>(night) + 0.5);
  }
  [[nodiscard]] double y(uint64_t value) const {
    return plot_bottom - (plot_bottom - plot_top) * extent.share(value);
  }
};

std::string scale_of(const Axes& axes, int width) {
  std::string svg;
  for (const uint64_t value : std::set{axes.extent.low, axes.extent.high}) {
    svg += fmt::format(
        R"(<path class="rule" d="M{0:.1f} {1:.1f}H{2}"/><text x="{3:.1f}" y="{4:.1f}" text-anchor="end">{5}</text>)",
        axes.left, axes.y(value), width, axes.left - 6, axes.y(value) + 4, with_commas(value));
  }
  return svg;
}

/// A night without a value breaks the line, and one that stands alone is a dot.
std::string line_through(const Series& series, const Axes& axes) {
  std::string path;
  for (size_t i = 0; i < series.values.size(); ++i) {
    if (!series.values[i]) continue;
    const bool begins = i == 0 || !series.values[i - 1];
    path += fmt::format("{}{:.1f} {:.1f}{}", begins ? 'M' : 'L', axes.x(i),
                        axes.y(*series.values[i]), begins ? "h0" : "");
  }
  std::string svg = fmt::format(R"(<path class="line" d="{}"/>)", path);
  if (const auto& last = series.values.back())
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5"/>)",
                       axes.x(series.values.size() - 1), axes.y(*last));
  return svg;
}

size_t latest_change(const Series& series) {
  size_t latest = 0;
  std::optional<uint64_t> before;
  for (size_t i = 0; i < series.values.size(); ++i) {
    if (!series.values[i]) continue;
    if (before && before != series.values[i]) latest = i;
    before = series.values[i];
  }
  return latest;
}

}  // namespace

double Extent::share(uint64_t value) const {
  if (low == high) return value == 0 ? 0 : 0.5;
  return static_cast<double>(value - low) / static_cast<double>(high - low);
}

Extent extent_of(const Series& series) {
  Extent extent{UINT64_MAX, 0};
  for (const std::optional<uint64_t>& value : series.values) {
    if (value) extent = {std::min(extent.low, *value), std::max(extent.high, *value)};
  }
  return {std::min(extent.low, extent.high), extent.high};
}

std::vector<const ProgramTrend*> by_latest_change(const Trends& trends) {
  std::vector<const ProgramTrend*> programs;
  programs.reserve(trends.programs.size());
  for (const ProgramTrend& program : trends.programs) programs.push_back(&program);
  std::sort(programs.begin(), programs.end(), [](const ProgramTrend* a, const ProgramTrend* b) {
    return std::pair(latest_change(b->own_cost), a->program) <
           std::pair(latest_change(a->own_cost), b->program);
  });
  return programs;
}

std::string svg_of(const Series& series, const Trends& trends, const std::string& label,
                   int width) {
  const size_t count = series.values.size();
  const auto night = [&](size_t i) -> const Night& {
    return trends.nights[trends.first_plotted + i];
  };
  Axes axes{extent_of(series)};
  constexpr double digit_width = 6.8;
  axes.left = 10 + digit_width * static_cast<double>(with_commas(axes.extent.high).size());
  axes.step = (width - 4 - axes.left) / static_cast<double>(count);

  std::string svg =
      fmt::format(R"(<svg class="plot" viewBox="0 0 {} {}" role="img" aria-label="{}: {}">)", width,
                  plot_height, markup_text(label), markup_text(latest_of(series)));
  svg += scale_of(axes, width);
  for (const auto& [i, changes] : series.changes) {
    svg += fmt::format(
        R"(<path class="change" d="M{:.1f} 8V{}"/><path class="flag" d="M{:.1f} 0h8l-4 8z"/>)",
        axes.x(i), plot_bottom + 6, axes.x(i) - 4);
  }
  svg += line_through(series, axes);
  const auto date_at = [&](size_t i, double x, const char* anchor) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="{}">{}</text>)", x, plot_height - 4,
                       anchor, markup_text(day_of(night(i).provenance.started)));
  };
  if (count > 1) date_at(0, axes.left, "start");
  if (count == 1 || count > 4) date_at(count / 2, axes.x(count / 2), "middle");
  if (count > 1) date_at(count - 1, width, "end");
  for (size_t i = 0; i < count; ++i) {
    std::string tip =
        markup_text(label_of(night(i)) + ": " +
                    (series.values[i] ? with_commas(*series.values[i]) : "no usable run"));
    if (const auto it = series.changes.find(i); it != series.changes.end()) {
      for (const std::string& change : it->second) tip += "\n" + markup_text(change);
    }
    svg += fmt::format(R"(<rect x="{:.1f}" width="{:.1f}" height="{}"><title>{}</title></rect>)",
                       axes.x(i) - axes.step / 2, axes.step, plot_bottom + 6, tip);
  }
  return svg + "</svg>";
}

}  // namespace samegrind
