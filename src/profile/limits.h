// What keeps a small file from taking much memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace samegrind::limit {

constexpr size_t line_bytes = size_t{16} << 20U;
constexpr uint64_t name_id = INT64_MAX;
/// Of all the names that `--compress-mangled=yes` builds from others.
constexpr size_t nested_name_bytes = size_t{256} << 20U;
/// What very dense gzip data may expand to where all its records are kept.
constexpr uint64_t dense_gzip_bytes = uint64_t{16} << 20U;
/// `diff` unpacks a number for each event of each cost line. Past so many, it takes only a profile
/// whose lines are not mostly zeros that were left out.
constexpr size_t sparse_costs = size_t{16} << 20U;
constexpr size_t events = 256;
constexpr size_t event_name_bytes = 256;
constexpr size_t parts = 250'000;
/// Each part has a list of events, even if it only inherits one.
constexpr size_t part_header_bytes = size_t{128} << 20U;

}  // namespace samegrind::limit
