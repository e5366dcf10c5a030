// Words and elements. A model's own text is only ever set as text.

const panel = document.getElementById("advisor");
const part = (name) => panel.querySelector(`[data-part=${name}]`);
const bare = (text) => text.replace(/\s/g, "").replaceAll("−", "-");
const joined = (pieces) => pieces.filter(Boolean).join(" · ");

// What a game's own script may replace.
const skin = {
  // (position, actions, play) => the element that shows where play stands.
  position: (at) => element("p", "named", nameOf(at)),
  // By field: (changed) => the element that sets it in a look-up, and calls changed(its text).
  editors: new Map(),
};

function say(key, values = {}, at = null) {
  const sentence = words[`${key}.${at?.rule}`] ?? words[key];
  return sentence.replace(/[{](\w+)[}]/g, (_, name) => values[name] ?? at.fields.get(name));
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

// A disabled button would drop the keyboard's focus, so it is only marked.
const enable = (control, isEnabled) => control.setAttribute("aria-disabled", !isEnabled);
const onPress = (control, act) =>
  control.addEventListener("click", () => control.getAttribute("aria-disabled") === "true" || act());

// `pieces` maps a class to its text.
function button(className, pieces, act) {
  const spans = Object.entries(pieces).map(([name, text]) => text && element("span", name, text));
  const made = element("button", className, ...spans.flatMap((span) => [span, span && " "]));
  made.type = "button";
  onPress(made, act);
  return made;
}

// It calls changed(one of the texts), or changed(null) for any.
function menu(texts, changed) {
  const number = (text) => bare(text).split("/").reduce((top, bottom) => top / bottom);
  const collator = new Intl.Collator("en", { numeric: true });
  const areNumbers = texts.every((text) => !isNaN(number(text)));
  texts.sort(areNumbers ? (a, b) => number(a) - number(b) : collator.compare);
  const select = element("select", "", ...[words.any, ...texts].map((text) => new Option(text)));
  select.addEventListener("change", () => changed(texts[select.selectedIndex - 1] ?? null));
  return select;
}

function nameOf(at) {
  const pairs = [...at.fields].map(([field, text]) => `${field}\u00a0=\u00a0${text}`).join(", ");
  const name = `${at.rule}${pairs && ": "}${pairs}${at.isOpening ? ` (${words.opening})` : ""}`;
  return say("name", { name }, at);
}

const valueText = ([decimal]) => decimal ?? words.no_total;

function verdict({ isBest, isTie, loss }) {
  if (isBest) return isTie ? words.tie : words.best;
  return loss && say("loses", { loss });
}
