#include <fmt/format.h>

#include <charconv>
#include <cstring>
#include <utility>

#include "profile/canonical.h"
#include "profile/events.h"

namespace samegrind {
namespace {

class ProfileWriter {
 public:
  ProfileWriter(const Profile& profile, const CanonicalOrder& order, const ByteSink& write)
      : profile_(profile), order_(order), write_(write) {}

  void write() {
    put("# callgrind format\nversion: 1\n");
    header("creator", profile_.creator);
    header("cmd", profile_.command);
    for (const Part& part : profile_.parts) write_part(part);
    flush();
  }

 private:
  void write_part(const Part& part) {
    part_ = &part;
    header("part", std::to_string(part.number));
    if (part.thread != 0) header("thread", std::to_string(part.thread));
    const bool first = &part == profile_.parts.data();
    for (size_t i = 0; first && i < profile_.descriptions.size(); ++i) {
      header("desc", profile_.descriptions[i]);
    }
    if (!part.trigger.empty()) header("desc", "Trigger: " + part.trigger);
    header("positions", join(part.positions, " "));
    // callgrind_annotate takes `events:` for the header's end.
    for (size_t i = 0; first && i < profile_.definitions.size(); ++i) {
      header("event", text_of(profile_.definitions[i]));
    }
    header("events", join(part.events, " "));
    totals("summary:");
    object_ = 0;
    owes_marker_ = part.has_markers;
    order_.walk(
        part, [this](const FunctionId& function) { begin_function(function); },
        [this](const Record& record) { write_record(record); });
    end_function();
    totals("totals:");
  }

  void begin_function(const FunctionId& function) {
    end_function();
    function_ = function;
    change("ob=", object_, function_.object);
    name("fl=", file_ = function_.file);
    name("fn=", function_.name);
  }

  void end_function() {
    // For readers that do not end an inlined range at `fn=`.
    if (std::exchange(inlined_, 0) != 0) put("cfni=???\n");
    put("\n");
  }

  void write_record(const Record& record) {
    const Place& place = record.place;
    change(place.file == function_.file ? "fe=" : "fi=", file_, place.file);
    if (std::exchange(owes_marker_, false) || place.inlined != inlined_) {
      inlined_ = place.inlined;
      if (inlined_ == 0) put("cfni=???\n");
      if (inlined_ != 0) name("cfni=", inlined_);
    }
    if (record.kind != Record::Kind::self) write_target(record.kind, record.target);
    char* at = position(begin_line(), place.position);
    if (record.kind == Record::Kind::self || record.kind == Record::Kind::call) {
      CostRow costs = record.costs;
      while (costs.size() > 1 && costs.back() == 0) costs = costs.first(costs.size() - 1);
      if (costs.empty()) at = amount(at, 0);
      for (const uint64_t cost : costs) at = amount(at, cost);
    }
    end_line(at);
  }

  void write_target(Record::Kind kind, const Target& target) {
    const FunctionId& to = target.function;
    if (kind == Record::Kind::call) {
      if (to.object != object_) name("cob=", to.object);
      // Readers disagree on the file that a call from inlined code targets by default.
      if (to.file != file_ || to.file != function_.file) name("cfi=", to.file);
      name("cfn=", to.name);
      put("calls=");
    } else {
      if (to.file != file_) name("jfi=", to.file);
      if (to.name != function_.name) name("jfn=", to.name);
      put(kind == Record::Kind::jump ? "jump=" : "jcnd=");
    }
    char* at = number(begin_line(), target.count);
    if (kind == Record::Kind::conditional_jump) {
      *at++ = '/';
      at = number(at, target.executed);
    }
    *at++ = ' ';
    end_line(position(at, target.position));
  }

  void header(std::string_view key, std::string_view value) {
    if (!value.empty()) put(fmt::format("{}: {}\n", key, value));
  }

  void totals(std::string_view key) {
    put(key);
    char* at = begin_line();
    for (const uint64_t total : part_->totals) at = amount(at, total);
    end_line(at);
  }

  void change(std::string_view key, NameId& current, NameId next) {
    if (std::exchange(current, next) != next) name(key, next);
  }

  void name(std::string_view key, NameId id) {
    const std::string_view text = order_.names()[id];
    put(key);
    // Such a name would be read as an id, unless it has one. A shared id would join namesakes.
    if (text.size() > 1 && text[0] == '(' && text[1] >= '0' && text[1] <= '9') {
      put(fmt::format("({}) ", last_id_ += 2));
    }
    put(text);
    put("\n");
  }

  /// These write into a line that has been begun, and return where they have come to.
  char* position(char* at, const Position& position) const {
    for (const std::string& column : part_->positions) {
      if (&column != part_->positions.data()) *at++ = ' ';
      if (column[0] == 'l') {
        at = number(at, position.line);
        continue;
      }
      *at++ = '0';
      *at++ = 'x';
      const uint64_t address = column[0] == 'i' ? position.address : position.basic_block;
      at = std::to_chars(at, at + longest_number, address, 16).ptr;
    }
    return at;
  }

  char* amount(char* at, uint64_t cost) const {
    *at++ = ' ';
    if (!profile_.signed_costs || profile_.amount(cost) >= 0) return number(at, cost);
    *at++ = '-';
    return number(at, 0 - cost);
  }

  static char* number(char* at, uint64_t value) {
    if (value >= 10) return std::to_chars(at, at + longest_number, value).ptr;
    *at = static_cast<char>('0' + value);
    return at + 1;
  }

  /// There is then room for a line of numbers.
  char* begin_line() {
    if (buffer_.size() - size_ < (limit::events + 8) * (longest_number + 2)) flush();
    return buffer_.data() + size_;
  }

  void end_line(char* at) {
    *at++ = '\n';
    size_ = static_cast<size_t>(at - buffer_.data());
  }

  [[gnu::always_inline]] void put(std::string_view text) {
    if (buffer_.size() - size_ < text.size()) flush();
    if (buffer_.size() < text.size()) return write_(text);
    std::memcpy(buffer_.data() + size_, text.data(), text.size());
    size_ += text.size();
  }

  void flush() { write_({buffer_.data(), std::exchange(size_, 0)}); }

  static constexpr size_t longest_number = 20;
  const Profile& profile_;
  const CanonicalOrder& order_;
  const ByteSink& write_;
  std::string buffer_ = std::string(size_t{256} << 10U, '\0');
  size_t size_ = 0;
  uint64_t last_id_ = 0;

  const Part* part_ = nullptr;
  /// A part with markers keeps one, even if all of them say "not inlined".
  bool owes_marker_ = false;
  FunctionId function_;
  NameId object_ = 0;
  NameId file_ = 0;
  NameId inlined_ = 0;
};

}  // namespace

void write_profile(const Profile& profile, const CanonicalOrder& order, const ByteSink& write) {
  ProfileWriter(profile, order, write).write();
}

std::string canonical_text(const Profile& profile) {
  std::string text;
  write_profile(profile, CanonicalOrder(profile), [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace samegrind
