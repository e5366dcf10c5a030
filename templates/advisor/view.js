// Showing where play stands, and taking the reader's steps.

const DOUBLE_TAP = { milliseconds: 450, pixels: 30 };
const MANY_OUTCOMES = 12;
const TYPING_PAUSE = 1000; // Milliseconds.
const NAME = { charactersALine: 36, mostLines: 4, sample: 3000 };

function showView(name) {
  for (const view of panel.querySelectorAll("[data-view]")) view.hidden = view.dataset.view !== name;
  for (const tab of panel.querySelectorAll("[data-tab]")) {
    tab.setAttribute("aria-pressed", tab.dataset.tab === name);
  }
  if (name === "look_up") showLookUp();
  if (name === "record") showRecord();
}

// The focus goes to the prompt, so that a second Enter does nothing.
function play(step) {
  const wasOnList = !document.activeElement.closest(".controls, [data-part=solver]");
  take(step);
  showView("play");
  show();
  if (wasOnList) part("prompt").focus({ preventScroll: true });
}

function sideOf({ solver, mover }, player = mover) {
  if (solver === null) return player ? "second" : "first";
  return player === solver ? "solver" : "you";
}

function show() {
  const state = current();
  const at = positionOf(state.node);
  const { value, actions = [] } = canStep(state) ? adviceAt(state) : {};
  const total = rounded(state.total);
  const winner = words[`wins_${sideOf(state, state.total[0] ? state.owner : 1 - state.owner)}`];
  const result = say(`who_${sideOf(state, state.owner)}`, { steps: total });
  const ended = say(`who_${sideOf(state)}`, { steps: words.ends });
  if (game.players === 2) part("solver").value = state.solver ?? "";
  part("clock").textContent = joined([
    game.players === 2 && (state.kind === "over" ? ended : words[`move_${sideOf(state)}`]),
    game.turns !== null && say("clock", { t: state.t, left: game.turns - state.t }),
    game.paysOnTheWay && say("so_far", { total }),
  ]);
  part("position").replaceChildren(skin.position(at, actions, (branch) => play({ branch })));
  const worth = value && [element("b", "", valueText(value)), " ", element("small", "", value[1])];
  part("value").replaceChildren(...(value ? [words.value, " ", ...worth] : []));
  part("prompt").textContent = say(state.kind, { total, winner, result }, at);
  showOptions(state, at, actions);
  part("last").textContent = lastSteps();
  part("auto").textContent = { chance: words.throw, choice: words.play_best }[state.kind] ?? words.go_on;
  enable(part("auto"), canStep(state));
  enable(part("undo"), log.done > 0);
  enable(part("redo"), log.done < log.steps.length);
  enable(part("restart"), log.done > 0 && !(log.steps[lastOwnStep()].restart && canStep(state)));
}

function showOptions(state, at, actions) {
  const outcomes = state.kind === "chance" ? branchesOf(state.node) : [];
  const isPad = outcomes.length > 0 && outcomes.every(({ label }) => /^−?\d{1,4}$/.test(label));
  if (isPad) outcomes.sort((a, b) => bare(a.label) - bare(b.label));
  const about = canStep(state) ? say("rule", { about: at.about }, at) : words.what_next;
  const buttons = outcomes.map((outcome) => outcomeButton(outcome, isPad));
  part("options").classList.toggle("pad", isPad);
  part("options").replaceChildren(
    ...actions.map(actionButton),
    ...(outcomes.length > MANY_OUTCOMES ? sieve(outcomes, buttons) : []),
    ...buttons,
    ...(about ? [element("p", "about", about)] : []),
  );
  part("options").scrollTop = 0;
}

// Outcomes such as (10, 6, ace) are narrowed down with a menu for each part.
function sieve(outcomes, buttons) {
  const tuples = outcomes.map(({ label }) => /^\(([^()]+)\)$/.exec(label)?.[1].split(", "));
  if (!tuples.every((tuple) => tuple && tuple.length === tuples[0].length)) return [];
  const picks = tuples[0].map(() => null);
  const menus = picks.map((_, place) => {
    const select = menu([...new Set(tuples.map((tuple) => tuple[place]))], (text) => {
      picks[place] = text;
      tuples.forEach((tuple, i) => (buttons[i].hidden = tuple.some((x, k) => x !== (picks[k] ?? x))));
    });
    select.setAttribute("aria-label", say("narrow", { number: place + 1 }));
    return select;
  });
  return [element("div", "sieve", ...menus)];
}

function actionButton(action) {
  const { index, label, value, isBest } = action;
  const pieces = { label, figure: valueText(value), remark: verdict(action), exact: value[1] };
  return button(isBest ? "row best" : "row", pieces, () => play({ branch: index }));
}

// A number speaks for itself. Any other outcome is shown with what it leads to.
function outcomeButton({ index, label, chanceShown, rewardShown, flips, target }, isPad) {
  const leadsTo = target === END ? words.ends : say("then", { name: nameOf(positionOf(target)) });
  const remark = !isPad && joined([!flips && rewardShown && say("pays", { reward: rewardShown }), leadsTo]);
  const pieces = { label, figure: chanceShown, remark };
  return button(isPad ? "number" : "row", pieces, () => play({ branch: index }));
}

function describe(number) {
  const [step, state] = [log.steps[number], log.states[number]];
  if (step.jump) return words.jumped;
  if (!("branch" in step)) return step.restart ? words.restarted : words.took_side;
  const at = positionOf(state.node);
  const action = adviceAt(state).actions.find(({ index }) => index === step.branch);
  const { label, rewardShown } = branchesOf(state.node)[step.branch];
  const what = say({ chance: "gave", choice: "played", move: "went_on" }[state.kind], { label }, at);
  const paid = game.paysOnTheWay && rewardShown && say("pays", { reward: rewardShown });
  const steps = joined([what, action && verdict(action), paid]);
  return game.players === 2 ? say(`who_${sideOf(state)}`, { steps }) : steps;
}

// The reader's last step, and the solver's reply in short.
function lastSteps() {
  if (!log.done) return "";
  const own = lastOwnStep();
  const reply = log.steps.slice(own + 1, log.done).map(
    ({ branch }, i) => branchesOf(log.states[own + 1 + i].node)[branch].label,
  );
  if (reply.length) return joined([describe(own), say("who_solver", { steps: reply.join(", ") })]);
  const isBare = game.players === 2 || !("branch" in log.steps[own]);
  return isBare ? describe(own) : say("last", { steps: describe(own) });
}

// The steps of the present game.
function showRecord() {
  const first = log.steps.slice(0, log.done).findLastIndex(({ restart }) => restart) + 1;
  const lines = log.steps.slice(first, log.done).map((step, i) => {
    const { t, node } = log.states[first + i + (step.jump ? 1 : 0)];
    const where = joined([game.turns && `t = ${t}`, nameOf(positionOf(node))]);
    return element("li", "", describe(first + i), element("small", "", where));
  });
  part("record").replaceChildren(...(lines.length ? lines : [element("p", "", words.no_steps)]));
  part("record").scrollTop = part("record").scrollHeight;
}

// The second tap of a double tap would land on whatever the first one brought up.
function ignoreDoubleTaps() {
  let last = { time: -Infinity };
  const guard = (event) => {
    if (!event.detail || !event.target.closest(".list button, [data-part=auto], [data-part=position]")) return;
    const tap = { time: performance.now(), x: event.clientX, y: event.clientY, done: log.done };
    const isNear = Math.hypot(tap.x - last.x, tap.y - last.y) < DOUBLE_TAP.pixels;
    const isSoon = tap.time - last.time < DOUBLE_TAP.milliseconds;
    if (isNear && isSoon && tap.done !== last.done) event.stopPropagation();
    else last = tap;
  };
  panel.addEventListener("click", guard, { capture: true });
}

// Arrows, and typing the start of a label, move among the options. Only Enter or Space picks one.
function steerByKeys() {
  let [typed, time] = ["", 0];
  panel.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (!event.target.closest("[data-part=prompt], .list button")) return;
    const options = [...event.target.closest("[data-view]").querySelectorAll(".list button:not([hidden])")];
    const move = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    let next;
    if (move) next = options[Math.max(0, options.indexOf(event.target) + move)];
    else if (/^\S$/.test(event.key)) {
      const goesOn = performance.now() - time < TYPING_PAUSE && options.includes(event.target);
      [typed, time] = [(goesOn ? typed : "") + event.key.toLowerCase(), performance.now()];
      const labels = options.map((option) => bare(option.firstChild.textContent).toLowerCase());
      next = options[labels.indexOf(typed)] ?? options[labels.findIndex((x) => x.startsWith(typed))];
    } else return;
    event.preventDefault();
    next?.focus();
  });
}

// Once for the whole game, so that no step changes the layout.
function makeRoomForNames() {
  const names = Object.keys(game.positions).slice(0, NAME.sample).map((x) => nameOf(positionOf(x)));
  const lines = Math.ceil((Math.max(...names.map(({ length }) => length)) + 4) / NAME.charactersALine);
  panel.style.setProperty("--lines", Math.min(lines, NAME.mostLines));
}

function begin() {
  makeRoomForNames();
  restore();
  for (const tab of panel.querySelectorAll("[data-tab]")) onPress(tab, () => showView(tab.dataset.tab));
  for (const [name, act] of Object.entries({ undo, redo })) {
    onPress(part(name), () => {
      act();
      show();
      showView(part("record").offsetParent ? "record" : "play");
    });
  }
  part("solver")?.addEventListener("change", ({ target: { value } }) => {
    play({ solver: value ? Number(value) : null });
  });
  onPress(part("auto"), () => play({ branch: ownBranch(current()) }));
  onPress(part("restart"), () => play({ restart: true }));
  ignoreDoubleTaps();
  steerByKeys();
  showView("play");
  show();
}
