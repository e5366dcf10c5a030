// The advisor's skin: open tiles as a row. It reads tiles out of the labels, and knows no rule.

const tilesIn = (text) => text.match(/\d+/g) ?? [];
const openAt = (node) => tilesIn(positionOf(node).fields.get("open_tiles"));

function tileRow(open, press) {
  const tiles = new Map(openAt(START).map((x) => [x, button("tile", { face: x }, () => press(x))]));
  paint(tiles, open);
  return [element("div", "tiles", ...tiles.values()), tiles];
}

function paint(tiles, open) {
  for (const [number, tile] of tiles) {
    tile.classList.toggle("shut", !open.includes(number));
    tile.setAttribute("aria-label", say(open.includes(number) ? "open" : "shut", { number }));
  }
}

// After a throw, a move can be made by tapping its tiles.
skin.position = (at, actions, playAction) => {
  const picked = new Set();
  const inReach = () => actions.filter(({ label }) => [...picked].every((x) => tilesIn(label).includes(x)));
  const [row, tiles] = tileRow(tilesIn(at.fields.get("open_tiles")), (number) => {
    if (!picked.delete(number)) picked.add(number);
    const move = inReach().find(({ label }) => tilesIn(label).length === picked.size);
    if (move) playAction(move.index);
    else mark();
  });
  function mark() {
    const usable = inReach().flatMap(({ label }) => tilesIn(label));
    for (const [number, tile] of tiles) {
      enable(tile, usable.includes(number));
      tile.tabIndex = usable.includes(number) ? 0 : -1;
      tile.setAttribute("aria-pressed", picked.has(number));
    }
  }
  mark();
  return row;
};

skin.editors.set("open_tiles", (changed) => {
  let open = openAt(current().node);
  const [row, tiles] = tileRow(open, (number) => {
    open = openAt(START).filter((x) => open.includes(x) !== (x === number));
    paint(tiles, open);
    changed(open.join("+") || "none");
  });
  changed(open.join("+") || "none");
  return row;
});
