#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "report/html.h"
#include "report/page_assets.h"

namespace samegrind {

std::string closed_section(const std::string& attributes, const std::string& summary,
                           const std::string& content) {
  // With scripts on, a browser keeps what `noscript` holds as text; without, it shows it. One
  // cannot hold another, so page/address.js gives an inner one its name back.
  return fmt::format("<details {}><summary>{}</summary><noscript>{}</noscript></details>\n",
                     attributes, summary, replace_all(content, "noscript>", "div packed>"));
}

std::string folded(const Strings& items, size_t shown, const std::string& opening,
                   const std::string& closing) {
  const auto middle = items.begin() + static_cast<ptrdiff_t>(std::min(items.size(), shown));
  std::string html = opening + join({items.begin(), middle}, "\n") + closing + "\n";
  if (middle == items.end()) return html;
  return html + closed_section(R"(class="more")", with_commas(items.size() - shown) + " more",
                               opening + join({middle, items.end()}, "\n") + closing);
}

std::string step_html(const std::string& sentence, const Strings& commands) {
  const std::string code = join(strings_of(commands, markup_text), "\n");
  return "<li>" + sentence + (code.empty() ? "" : "<code>" + code + "</code>") + "</li>";
}

std::string whole_page(const HtmlPage& page) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0} {1} - samegrind</title>
<style>
{2}</style>
</head>
<body>
<main>
<header><h1><span class="verdict {3}">{0}</span> {1} <small>samegrind</small></h1><p>{4}</p></header>
{5}<input id="search" type="search" autocomplete="off" placeholder="Search: a case, a function, file:line" aria-label="Search the page">
<p id="matches" class="hint" role="status"></p>
{6}</main>
<script type="application/json" id="data">{7}</script>
<script>
{8}showState();
</script>
</body>
</html>
)",
                     page.verdict.text, markup_text(page.subject), page_style,
                     page.verdict.colour == Colour::green ? "ok" : "error",
                     markup_text(page.summary), page.lead, page.body,
                     // No `<` is left to end the script element.
                     replace_all(page.data, "<", "\\u003c"), page_script);
}

}  // namespace samegrind
