// Finding a position by its fields. A field that is left open matches anything.

const MOST_LISTED = 40;
const MOST_IN_MENU = 300; // A field with more values is typed.
const CLOCK = Symbol("t"); // Apart from any field of that name.

const wanted = new Map();
let covered; // Each position that has advice, nearest the start first.

const changer = (name) => (text) => {
  if (text === null) wanted.delete(name);
  else wanted.set(name, text);
  showFound();
};

// A skin's editors begin anew each time, from where play stands.
function showLookUp() {
  if (!covered) layOutFields();
  part("editors").replaceChildren(...[...skin.editors].map(([name, make]) => make(changer(name))));
  showFound();
}

function layOutFields() {
  const named = new Map();
  covered = game.advice.flatMap((turn, t) =>
    Object.keys(turn).map((node) => {
      if (!named.has(node)) named.set(node, positionOf(node));
      return { t, node: Number(node), at: named.get(node) };
    }),
  );
  const values = new Map(game.turns ? [[CLOCK, new Set(game.advice.map((_, t) => `${t}`))]] : []);
  for (const { fields } of named.values()) {
    for (const [name, text] of fields) values.set(name, (values.get(name) ?? new Set()).add(text));
  }
  for (const [name, texts] of values) {
    if (skin.editors.has(name) || texts.size === 1) continue;
    const control = (texts.size > MOST_IN_MENU ? textBox : menu)([...texts], changer(name));
    part("fields").append(element("label", "", name === CLOCK ? "t" : name, control));
  }
}

function textBox(texts, changed) {
  const input = element("input", "");
  Object.assign(input, { placeholder: `${texts[0]}, …`, autocapitalize: "off", spellcheck: false });
  const written = new Map(texts.map((text) => [bare(text), text]));
  input.addEventListener("input", () => {
    const typed = bare(input.value);
    changed(typed ? (texts.includes(input.value) ? input.value : (written.get(typed) ?? typed)) : null);
  });
  return input;
}

function showFound() {
  const conditions = [...wanted];
  const found = covered.filter(({ t, at }) =>
    conditions.every(([name, text]) => (name === CLOCK ? `${t}` : at.fields.get(name)) === text),
  );
  const counts = { count: found.length, shown: MOST_LISTED };
  const none = game.isWhole ? "found_none" : "found_none_here";
  const some = found.length > MOST_LISTED ? "found_many" : "found";
  part("count").textContent = say(found.length ? some : none, counts);
  part("found").replaceChildren(...found.slice(0, MOST_LISTED).map(foundButton));
  part("found").scrollTop = 0;
}

function foundButton({ t, node, at }) {
  const { value, actions } = adviceAt({ t, node });
  const best = actions.filter(({ isBest }) => isBest).map(({ label }) => label);
  const remark = joined([game.turns && `t = ${t}`, best.length && `${words.best}: ${best.join(", ")}`]);
  const reader = current().solver === 0 ? 1 : 0;
  const pieces = { name: nameOf(at), figure: valueText(value), remark };
  return button("row", pieces, () => play({ jump: [t, node, reader] }));
}
