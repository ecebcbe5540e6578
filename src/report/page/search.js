// One box searches the whole page. An item stays if it has all the words, in its text or in a whole name.
const searchedWords = () => chosen("q").toLowerCase().split(/\s+/).filter(Boolean);
const hasWords = (text, words) => words.every(word => text.includes(word));

const searchTexts = new WeakMap();
const entities = {lt: "<", gt: ">", quot: '"', apos: "'", amp: "&"};

/** A row of the totals also stands for the section that it links to. */
function searchTextOf(item) {
  if (!searchTexts.has(item)) {
    const linked = item.matches("tr") && item.querySelector("a")?.getAttribute("href").slice(1);
    const section = linked && document.getElementById(linked);
    const text = item.innerHTML.replace(/<[^>]*>/g, tag => ` ${/ title="([^"]*)"/.exec(tag)?.[1] ?? ""} `)
      .replace(/&(lt|gt|quot|apos|amp);/g, (_, name) => entities[name]);
    searchTexts.set(item, text.toLowerCase() + (section ? searchTextOf(section) : ""));
  }
  return searchTexts.get(item);
}

let shownQuery = "";

/** Folds stay as the reader has left them until the words change. */
function showMatches() {
  if (chosen("q") === shownQuery) return;
  shownQuery = chosen("q");
  const words = searchedWords();
  const box = document.getElementById("search");
  if (box.value !== chosen("q")) box.value = chosen("q");
  const folds = document.querySelectorAll("details.more");
  if (words.length > 0) folds.forEach(unpack);
  const items = [...document.querySelectorAll(".item")];
  for (const item of items) item.hidden = words.length > 0 && !hasWords(searchTextOf(item), words);
  // Thousands of rows take seconds to lay out.
  const mostOpened = 200;
  for (const fold of folds) {
    const matches = fold.querySelectorAll(".item:not([hidden])").length;
    const summary = fold.firstElementChild;
    summary.dataset.all ??= summary.textContent;
    const isSearched = words.length > 0 && fold.querySelector(".item") !== null;
    summary.textContent = isSearched ? `${matches.toLocaleString("en")} more` : summary.dataset.all;
    fold.hidden = isSearched && matches === 0;
    fold.open = isSearched && matches <= mostOpened;
  }
  document.getElementById("matches").textContent = words.length === 0 ? "" :
    `${items.filter(item => !item.hidden).length} of ${items.length} rows and sections have these words. The others are hidden.`;
}

document.getElementById("search").oninput = event => {
  choose({q: event.target.value}, chosen("q") === "");
  showState();
};
watchers.push(showMatches);
