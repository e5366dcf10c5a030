// Walking the solved graph, whose layout is given in exactdp/report/advisor/game.py. Every value,
// rank and loss was settled there. Here rewards are only added up, in whole numbers.

const END = 0;
const START = 1;
const { shared } = game;

const gcd = (a, b) => {
  while (b) [a, b] = [b, a % b];
  return a < 0n ? -a : a;
};
const ratio = (text) => [...text.split("/"), 1].slice(0, 2).map(BigInt);
const times = ([a, b], [c, d]) => [a * c, b * d];
function plus([a, b], [c, d]) {
  if (!c) return [a, b];
  const common = gcd(b, d);
  return [a * (d / common) + c * (b / common), b * (d / common)];
}

// Halves round away from zero. A small number gets more places, and so never reads 0.
function rounded([top, bottom]) {
  const size = top < 0n ? -top : top;
  const units = (places) => (2n * size * 10n ** BigInt(places) + bottom) / (2n * bottom);
  let { places } = game;
  while (size && units(places) < 10n) places += 1;
  const digits = String(units(places)).padStart(places + 1, "0");
  const isExact = units(places) * bottom === size * 10n ** BigInt(places);
  const decimals = digits.slice(-places).replace(/0*$/, isExact ? "" : "$&");
  return `${top < 0n ? "−" : ""}${digits.slice(0, -places)}${decimals && words.point}${decimals}`;
}

function positionOf(node) {
  const [rule, texts] = game.positions[node];
  const [name, names, about, isOpening] = shared[rule];
  const fields = new Map(names.map((field, i) => [field, shared[texts[i]]]));
  return { rule: name, fields, about, isOpening };
}

function branchesOf(node) {
  const [, , fork, targets] = game.positions[node];
  return shared[fork][1].map((branch, index) => {
    const [label, reward, rewardShown, ticks, flips, chanceShown, chance] = shared[branch];
    const target = targets[index];
    return { index, label, reward, rewardShown, ticks, flips, chanceShown, chance, target };
  });
}

// The position's value and, best first, its actions. Nothing, beyond the part that is covered.
function adviceAt({ t, node }) {
  const [value, ...ranking] = game.advice[t]?.[node] ?? [];
  if (value === undefined) return null;
  const branches = ranking.length ? branchesOf(node) : [];
  const isTie = ranking[1]?.length === 2;
  const actions = ranking.map(([index, worth, loss]) => {
    const isBest = loss === undefined;
    return { ...branches[index], value: shared[worth], loss: shared[loss], isBest, isTie };
  });
  return { value: shared[value], actions };
}

// A state of play. `total` belongs to `owner`, who moved first, and `weight` turns a reward into its
// share of that. `kind` is choice, chance, move, over or beyond.
const stateAt = (t, node, mover = 0) =>
  settled({ t, node, mover, total: [0n, 1n], weight: [1n, 1n], owner: mover });

const stateAfter = (state, index) => settled(along(state, branchesOf(state.node)[index]));

function along(state, { reward, ticks, flips, target }) {
  const total = plus(state.total, times(state.weight, ratio(reward)));
  if (target === END) return { ...state, total, kind: "over" };
  const weight = times(state.weight, ticks ? ratio(game.discount) : [1n, 1n]);
  return {
    owner: state.owner,
    t: game.turns === null ? 0 : state.t + ticks,
    node: target,
    mover: state.mover ^ flips,
    total,
    weight: flips ? times(weight, [-1n, 1n]) : weight,
  };
}

// Pass the steps that ask nothing of the reader, but only once round a loop of them.
function settled(state) {
  const passed = new Set();
  while (!state.kind) {
    const { t, node } = state;
    if (t === game.turns && node in game.finals) {
      return along(state, { reward: shared[game.finals[node]], target: END });
    }
    if (!game.advice[t]?.[node]) return { ...state, kind: "beyond" };
    const [kind, { length }] = shared[game.positions[node][2]];
    if (kind === "choice" || length > 1) return { ...state, kind };
    if (passed.has(node)) return { ...state, kind: "move" };
    passed.add(node);
    state = along(state, branchesOf(node)[0]);
  }
  return state;
}

// The branch that the page takes when asked to: a throw, or the optimal strategy's action.
function ownBranch(state) {
  if (state.kind === "choice") return adviceAt(state).actions[0].index;
  const branches = branchesOf(state.node);
  let left = Math.random();
  return (branches.find(({ chance }) => (left -= chance) < 0) ?? branches.at(-1)).index;
}

const canStep = ({ kind }) => kind !== "over" && kind !== "beyond";
