#include "profile/body_reader.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/phrases.h"
#include "profile/limits.h"

namespace samegrind {

using Space = NameTable::Space;

namespace {

/// Up to 18 digits. Returns false if there are none, or more.
[[gnu::always_inline]] inline bool take_decimal(const char*& at, uint64_t& value) {
  const auto digit = [&] { return static_cast<unsigned char>(*at) - uint64_t{'0'}; };
  const char* start = at;
  value = digit();
  if (value >= 10) return false;
  for (++at; digit() < 10; ++at) value = value * 10 + digit();
  return at - start <= 18;
}

[[gnu::always_inline]] inline bool take_position(const char*& at, uint64_t& position) {
  const char sign = *at;
  if (sign == '*') {
    ++at;
    return true;
  }
  if (sign != '+' && sign != '-') return take_decimal(at, position);
  uint64_t value = 0;
  if (!take_decimal(++at, value)) return false;
  position = sign == '-' ? position - std::min(position, value) : position + value;
  return true;
}

NameId use_up(std::optional<NameId>& named, NameId otherwise) {
  return std::exchange(named, std::nullopt).value_or(otherwise);
}

}  // namespace

BodyReader::BodyReader(Part& part, NameTable& names, Options options)
    : part_(part),
      names_(names),
      options_(options),
      has_address_(part.has_column("instr")),
      has_basic_block_(part.has_column("bb")),
      has_line_(part.has_column("line")) {}

[[gnu::always_inline]] inline Position BodyReader::read_position(Fields& fields) const {
  const uint64_t address = has_address_ ? fields.position(base_.address) : 0;
  const uint64_t block = has_basic_block_ ? fields.position(base_.basic_block) : 0;
  return {address, block, has_line_ ? fields.position(base_.line) : 0};
}

[[gnu::always_inline]] inline void BodyReader::add_record(Position position, Fields costs) {
  if (!block_open_) open_block({position, file_, inlined_});
  // A call's inclusive costs go nowhere but into its record.
  uint64_t* const sums = next_.kind == Record::Kind::self ? part_.totals.data() : nullptr;
  std::array<uint64_t, limit::events> row;
  const bool is_signed = options_.signed_costs;
  const size_t events = part_.totals.size();
  size_t column = 0;
  for (; !costs.empty(); ++column) {
    if (column == events) throw SyntaxError("more costs than events: declares");
    const uint64_t cost = costs.cost(is_signed);
    if (sums != nullptr && !add_cost(sums[column], cost, is_signed)) [[unlikely]] {
      throw SyntaxError(fmt::format("the costs of {} overflow 64 bits", part_.events[column]));
    }
    row[column] = cost;
  }
  Block& block = part_.blocks.back();
  block.last = next_.place = {position, file_, inlined_};
  next_.costs = {row.data(), column};
  if (options_.keep_records) part_.records.add(block.records, next_);
  next_.kind = Record::Kind::self;
  file_just_entered_ = false;
}

void BodyReader::read_cost_line(std::string_view line) {
  Fields fields(line);
  const Position position = read_position(fields);
  // Callgrind counts from its last self cost; other producers, like the specification, from any.
  if (next_.kind == Record::Kind::self || !options_.from_callgrind) base_ = position;
  const bool jump =
      next_.kind == Record::Kind::jump || next_.kind == Record::Kind::conditional_jump;
  if (jump && !fields.empty()) {
    // The jump had no line of its own, so these are self costs.
    finish();
    base_ = position;
  }
  add_record(position, fields);
}

BodyReader::Stretch BodyReader::read_plain_lines(const char* text) {
  if (options_.signed_costs || !block_open_ || has_basic_block_ || next_.kind != Record::Kind::self)
    return {};
  uint64_t* const sums = part_.totals.data();
  const size_t events = part_.totals.size();
  const bool both = has_address_ && has_line_;
  uint64_t first = has_address_ ? base_.address : base_.line;
  uint64_t second = base_.line;
  const char* done = text;
  const auto position = [&] {
    return Position{has_address_ ? first : 0, 0, both ? second : has_line_ ? first : 0};
  };
  size_t lines = 0;
  for (std::array<uint64_t, limit::events> row;; ++lines) {
    const char* at = done;
    uint64_t next_first = first;
    uint64_t next_second = second;
    if (!take_position(at, next_first) ||
        (both && (*at++ != ' ' || !take_position(at, next_second))))
      break;
    size_t column = 0;
    bool plain = true;
    for (; plain && *at == ' ' && column < events; ++column) {
      plain = take_decimal(++at, row[column]) && sums[column] < UINT64_MAX / 2;
      sums[column] += row[column];
    }
    if (!plain || *at != '\n') {
      while (column-- > 0) sums[column] -= row[column];
      break;
    }
    first = next_first;
    second = next_second;
    done = at + 1;
    if (!options_.keep_records) continue;
    next_.place = {position(), file_, inlined_};
    next_.costs = {row.data(), column};
    part_.records.add(part_.blocks.back().records, next_);
  }
  if (lines == 0) return {};
  base_ = position();
  part_.blocks.back().last = {base_, file_, inlined_};
  file_just_entered_ = false;
  return {static_cast<size_t>(done - text), lines};
}

void BodyReader::read_specification(std::string_view key, std::string_view value,
                                    uint64_t line_number) {
  finish();
  if (key == "calls") {
    read_call(Fields(value));
  } else if (key == "cfn") {
    callee_name_ = names_.resolve(Space::function, value).id;
  } else if (key == "cfi" || key == "cfl") {
    callee_file_ = names_.resolve(Space::file, value).id;
  } else if (key == "jcnd") {
    read_jump(Record::Kind::conditional_jump, Fields(value));
  } else if (key == "jump") {
    read_jump(Record::Kind::jump, Fields(value));
  } else if (key == "fi" || key == "fe") {
    file_ = names_.resolve(Space::file, value).id;
    file_just_entered_ = true;
  } else if (key == "fn") {
    start_function(value, line_number);
  } else if (key == "fl") {
    function_file_ = file_ = names_.resolve(Space::file, value).id;
  } else if (key == "cob") {
    callee_object_ = names_.resolve(Space::object, value).id;
  } else if (key == "ob") {
    object_ = names_.resolve(Space::object, value).id;
  } else if (key == "jfi") {
    jump_file_ = names_.resolve(Space::file, value).id;
  } else if (key == "jfn") {
    jump_name_ = names_.resolve(Space::function, value).id;
  } else if (key == "cfni") {
    part_.has_markers = true;
    inlined_ = names_.resolve(Space::inlined, value).id;
    if (inlined_ == names_.intern("???")) inlined_ = 0;
  } else if (key == "frfn") {
    // A caller under --mangle-names=no. It adds nothing to the costs, but may define a name.
    names_.resolve(Space::function, value);
  } else if (key != "rec" && key != "bb" && key != "ln") {
    throw SyntaxError(fmt::format("unknown kind of line {}", in_quotes(std::string(key) + "=")));
  }
}

void BodyReader::finish() {
  if (next_.kind == Record::Kind::call) throw SyntaxError("calls= must be followed by a cost line");
  if (next_.kind != Record::Kind::self) add_record(base_, Fields(""));
}

void BodyReader::start_function(std::string_view value, uint64_t line_number) {
  const NameTable::Name name = names_.resolve(Space::function, value);
  // Some producers write `fi=` where `fl=` is meant.
  if (file_just_entered_ && !options_.from_callgrind) function_file_ = file_;
  const FunctionId function{object_, function_file_, name.id};
  constexpr uint64_t by_name = uint64_t{1} << 63U;
  const uint64_t identity =
      name.compression_id
          ? *name.compression_id
          : identities_.try_emplace(function, by_name | identities_.size()).first->second;
  function_ = Block{.function = function, .identity = identity, .header_line = line_number};
  block_open_ = false;
  file_ = function_file_;
  inlined_ = 0;
}

void BodyReader::read_call(Fields fields) {
  if (!callee_name_) throw SyntaxError("calls= has no cfn= before it");
  next_.kind = Record::Kind::call;
  next_.target = {{{use_up(callee_object_, object_), use_up(callee_file_, file_), *callee_name_}}};
  next_.target.count = fields.number("a call count");
  next_.target.position = read_target_position(fields);
}

void BodyReader::read_jump(Record::Kind kind, Fields fields) {
  next_.kind = kind;
  const NameId here = function_ ? function_->function.name : 0;
  next_.target = {{{object_, use_up(jump_file_, file_), use_up(jump_name_, here)}}};
  next_.target.count = fields.number("a jump count", kind == Record::Kind::jump ? ' ' : '/');
  if (kind == Record::Kind::conditional_jump) {
    // Callgrind writes "taken/executed", the specification "executed taken".
    const bool taken_first = fields.accept('/');
    next_.target.executed = fields.number("a jump count");
    if (!taken_first) std::swap(next_.target.count, next_.target.executed);
  }
  next_.target.position = read_target_position(fields);
}

Position BodyReader::read_target_position(Fields fields) const {
  if (!options_.from_callgrind) return fields.empty() ? Position{} : read_position(fields);
  const Position position = read_position(fields);
  if (!fields.empty()) throw SyntaxError("more numbers than positions: declares");
  return position;
}

void BodyReader::open_block(const Place& place) {
  if (!function_) throw SyntaxError("a cost line comes before any fn= line");
  function_->first = place;
  // Xdebug writes a block for each call, and an outline has no use for those.
  if (!options_.keep_records && !options_.from_callgrind) part_.blocks.clear();
  part_.blocks.push_back(*function_);
  block_open_ = true;
}

}  // namespace samegrind
