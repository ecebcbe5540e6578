// What the reader has chosen lives in the page's address, so that Back and a copied link restore it:
// #q=words&cell=3,1&hide=warning&open=growth-4&at=findings. The other scripts only show that state.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const watchers = [];

/** Users' text only ever becomes a text node. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** A plain link to a section has only its id. */
function parameters(hash = location.hash) {
  const text = hash.slice(1);
  return new URLSearchParams(text.includes("=") || !text ? text : `at=${text}`);
}

const chosen = name => parameters().get(name) ?? "";
const chosenList = name => chosen(name).split(",").filter(Boolean);

const openAtFirst = [...document.querySelectorAll("details[id][open]")].map(section => section.id);
const openSections = () => parameters().has("open") ? chosenList("open") : openAtFirst;

/** The value of `open` with this section open or closed. A lone comma says that all are closed. */
function withSection(id, isOpen) {
  return [...openSections().filter(other => other !== id), ...isOpen ? [id] : []].join() || ",";
}

/** An empty value takes the parameter out. Only a step that Back should undo gets an entry in the history. */
function choose(changes, isStep = true) {
  const next = parameters();
  next.delete("at");
  for (const [name, value] of Object.entries(changes)) value ? next.set(name, value) : next.delete(name);
  history[isStep ? "pushState" : "replaceState"](null, "", `#${next}`);
}

/** What a closed section holds is kept as text until it is needed, which is why a large page opens quickly. */
function unpack(details) {
  const packed = details.querySelector(":scope > noscript");
  const html = packed?.textContent.replaceAll("div packed>", "noscript>");
  packed?.replaceWith(document.createRange().createContextualFragment(html));
}

function reveal(id) {
  if (!document.getElementById(id)) document.querySelectorAll("details.more").forEach(unpack);
  const target = document.getElementById(id);
  for (let around = target; around; around = around.parentElement) {
    if (around.tagName !== "DETAILS") continue;
    unpack(around);
    around.open = true;
  }
  return target;
}

function showState() {
  for (const watcher of watchers) watcher();
  for (const id of openAtFirst) document.getElementById(id).open = openSections().includes(id);
  chosenList("open").forEach(reveal);
  const target = chosen("at") && reveal(chosen("at"));
  if (!target) return;
  target.hidden = false;
  target.scrollIntoView();
  target.querySelector(":scope > summary")?.focus({preventScroll: true});
}

document.addEventListener("toggle", event => event.target.open && unpack(event.target), true);
document.addEventListener("click", event => {
  const link = event.target.closest("a[href^='#']");
  const section = event.target.closest("details[id] > summary")?.parentElement;
  if (link) {
    event.preventDefault();
    const changes = Object.fromEntries(parameters(link.getAttribute("href")));
    if (changes.at.startsWith("growth-")) changes.open = withSection(changes.at, true);
    choose(changes);
    showState();
  } else if (section) {
    choose({open: withSection(section.id, !section.open)}, false);
  }
});
addEventListener("popstate", showState);
