// Builds on yaml-cpp's events rather than its nodes: they have the place of every value, and leave
// the expansion of aliases to us.
#include "suite/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "base/phrases.h"

namespace samegrind {
namespace {

constexpr size_t deepest_nesting = 64;
/// What a document may take once its aliases are expanded.
constexpr size_t most_bytes = size_t{128} << 20U;

std::string place_of(const std::string& file, const YAML::Mark& mark) {
  return fmt::format("{}:{}:{}", file, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1);
}

std::string_view kind_of(const Yaml& value) {
  if (value.kind == Yaml::Kind::nothing) return "empty";
  if (value.kind == Yaml::Kind::scalar) return "a single value";
  return value.kind == Yaml::Kind::list ? "a list" : "a map";
}

/// Pairs up the items of a map, and merges those under `<<`.
void make_entries(Yaml& map) {
  std::map<std::string, std::string> places;
  std::vector<Yaml> merged;
  for (size_t i = 0; i + 1 < map.items.size(); i += 2) {
    Yaml& key = map.items[i];
    Yaml& value = map.items[i + 1];
    const auto [first, is_new] = places.emplace(key.scalar("a key"), key.place);
    if (!is_new) {
      throw key.error(
          fmt::format("duplicate key {}; the first is at {}", in_quotes(key.text), first->second));
    }
    // yaml-cpp places an empty value at whatever comes next.
    if (value.kind == Yaml::Kind::nothing) value.place = key.place;
    if (key.text != "<<") {
      map.entries.push_back({std::move(key), std::move(value)});
    } else if (value.kind == Yaml::Kind::list) {
      merged = std::move(value.items);
    } else {
      merged.push_back(std::move(value));
    }
  }
  for (const Yaml& source : merged) {
    for (const Yaml::Entry& entry : source.map("what << merges")) {
      if (places.emplace(entry.key.text, entry.key.place).second) map.entries.push_back(entry);
    }
  }
  map.items.clear();
}

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, const std::string& file) : text_(text), file_(file) {}

  Yaml take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(started_, true))
      throw error(mark, "a second document; a suite file holds one");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // In a command, `~` and `null` are words like any other.
    const std::string_view rest =
        text_.substr(std::min(static_cast<size_t>(mark.pos), text_.size()));
    const std::string word(rest.substr(0, rest.find_first_of(" \t\r\n,]}")));
    const bool spelt = !open_.empty() && open_.back().value.kind == Yaml::Kind::list &&
                       (word == "~" || lower_case(word) == "null");
    open(spelt ? Yaml::Kind::scalar : Yaml::Kind::nothing, mark, anchor, spelt ? word : "");
    close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    open(Yaml::Kind::scalar, mark, anchor, value);
    close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto it = anchors_.find(anchor);
    if (it == anchors_.end()) throw error(mark, "this alias stands inside its own anchor");
    spend(it->second.bytes, it->second.depth, mark);
    add(it->second.value, it->second.depth);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Yaml::Kind::list, mark, anchor, "");
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Yaml::Kind::map, mark, anchor, "");
  }
  void OnMapEnd() override {
    make_entries(open_.back().value);
    close();
  }

 private:
  struct Node {
    Yaml value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    /// While open, what had been spent before it; as an anchor, its own size.
    size_t bytes = 0;
    size_t depth = 1;
  };

  [[nodiscard]] Error error(const YAML::Mark& mark, const std::string& cause) const {
    return input_error(place_of(file_, mark) + ": " + cause);
  }

  void spend(size_t bytes, size_t depth, const YAML::Mark& mark) {
    spent_ += bytes;
    if (spent_ > most_bytes) throw error(mark, "the suite expands to more than 128 MiB");
    if (open_.size() + depth > deepest_nesting)
      throw error(mark, "values are nested more than 64 deep");
  }

  void open(Yaml::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor, std::string text) {
    Node node{{kind, place_of(file_, mark), std::move(text)}, anchor, spent_};
    if (node.value.text.find('\0') != std::string::npos) {
      throw node.value.error("text cannot hold a NUL character");
    }
    spend(sizeof(Yaml) + node.value.place.size() + node.value.text.size(), 1, mark);
    open_.push_back(std::move(node));
  }

  void close() {
    Node node = std::move(open_.back());
    open_.pop_back();
    node.bytes = spent_ - node.bytes;
    if (node.anchor != YAML::NullAnchor) anchors_[node.anchor] = node;
    add(std::move(node.value), node.depth);
  }

  void add(Yaml value, size_t depth) {
    if (open_.empty()) {
      root_ = std::move(value);
      return;
    }
    open_.back().value.items.push_back(std::move(value));
    open_.back().depth = std::max(open_.back().depth, depth + 1);
  }

  std::string_view text_;
  const std::string& file_;
  Yaml root_;
  std::vector<Node> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  size_t spent_ = 0;
  bool started_ = false;
};

/// yaml-cpp's words for a syntax error rarely name its cause; the two usual ones are named here.
Error syntax_error(std::string_view text, const std::string& file, const YAML::Exception& error) {
  std::string_view line;
  for (int i = 0; i <= error.mark.line && !text.empty(); ++i) line = take_line(text);
  std::string cause = error.msg;
  YAML::Mark mark = error.mark;
  if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t")) {
    cause = "a tab in the indentation; YAML indents with spaces";
    mark.column = static_cast<int>(line.find('\t'));
  } else if (contains(line, "\xC2\xA0")) {
    cause = "a no-break space; YAML needs a plain one";
  } else if (contains(line, "\r")) {
    cause = "a line that ends in CR alone; use LF or CRLF";
  } else if (line.starts_with("```")) {
    cause = "a Markdown code fence; remove this line";
  } else if (contains(line, "${") && line.find_first_of("[{") < line.find("${")) {
    cause += "; inside [...] or {...}, a word with ${...} needs quotes";
  }
  return input_error(fmt::format("{}: {}", place_of(file, mark), cause));
}

}  // namespace

Error Yaml::error(std::string_view cause) const {
  return input_error(fmt::format("{}: {}", place, cause));
}

const std::string& Yaml::scalar(std::string_view what) const {
  if (kind == Kind::scalar) return text;
  throw error(fmt::format("{} must be a single value, but is {}", what, kind_of(*this)));
}

const std::vector<Yaml::Entry>& Yaml::map(std::string_view what) const {
  if (kind == Kind::map || kind == Kind::nothing) return entries;
  throw error(fmt::format("{} must be a map of keys to values, but is {}", what, kind_of(*this)));
}

void Yaml::allow_only(std::string_view what, const Strings& keys) const {
  for (const auto& [key, value] : map(what)) {
    // Keys that begin with "x-" are free, as a place for anchors.
    if (!key.text.starts_with("x-") && !is_among(key.text, keys))
      throw key.error("unknown key " + in_quotes(key.text) + suggestion(key.text, keys));
  }
}

const Yaml* Yaml::find(std::string_view key) const {
  for (const Entry& entry : entries) {
    if (entry.key.text == key) return &entry.value;
  }
  return nullptr;
}

Yaml parse_yaml(std::string_view text, const std::string& file) {
  text = without_byte_order_mark(text);
  std::istringstream stream{std::string(text)};
  TreeBuilder builder(text, file);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw syntax_error(text, file, error);
  }
  Yaml root = builder.take();
  if (root.place.empty()) root.place = file + ":1:1";
  return root;
}

}  // namespace samegrind
