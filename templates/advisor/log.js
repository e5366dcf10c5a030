// The steps taken, from which every state follows. A new game and a look-up are steps like any
// other, so they too can be undone. A step is one of
//   {branch}, {branch, bySolver}, {restart}, {jump: [t, node, mover]}, {solver: 0, 1 or null}.

const STORE = `exactdp-advisor-${stamp}`;
const KEPT_STEPS = 2000; // Games older than this are dropped.
const SOLVER_STEPS = 200; // In a row: the solver's turn need not end.

const log = { steps: [], states: [], done: 0 };
const current = () => log.states[log.done];
const lastOwnStep = () => log.steps.findLastIndex((step, i) => i < log.done && !step.bySolver);
const isSolversMove = (state) => state.mover === state.solver && canStep(state);

function following(state, step) {
  if ("solver" in step) return { ...state, solver: step.solver };
  const { solver } = state;
  if ("branch" in step) return { ...stateAfter(state, step.branch), solver };
  return { ...stateAt(...(step.jump ?? [0, START])), solver };
}

function replay(steps, done) {
  const states = [{ ...stateAt(0, START), solver: null }];
  for (const step of steps) states.push(following(states.at(-1), step));
  Object.assign(log, { steps, states, done: Math.min(done, steps.length) });
}

function append(step) {
  log.steps.splice(log.done, Infinity, step);
  log.states.splice(log.done + 1, Infinity, following(current(), step));
  log.done += 1;
}

function take(step) {
  append(step);
  for (let count = 0; count < SOLVER_STEPS && isSolversMove(current()); count += 1) {
    append({ branch: ownBranch(current()), bySolver: true });
  }
  const cut = log.steps.slice(0, -KEPT_STEPS).findLastIndex((old) => old.restart);
  if (cut > 1) {
    const steps = [{ solver: log.states[cut].solver }, ...log.steps.slice(cut)];
    replay(steps, steps.length);
  }
  save();
}

// The solver's reply goes and comes with the step that it answers.
function undo() {
  log.done = lastOwnStep();
  save();
}

function redo() {
  do log.done += 1;
  while (log.steps[log.done]?.bySolver);
  save();
}

// A phone may refuse storage to a page that was opened as a file. The tab's history then serves.
function save() {
  const saved = JSON.stringify([log.steps, log.done]);
  try {
    localStorage.setItem(STORE, saved);
  } catch {
    try {
      history.replaceState({ [STORE]: saved }, "");
    } catch {
      // The game still lasts as long as the page does.
    }
  }
}

function restore() {
  try {
    replay(...JSON.parse(history.state?.[STORE] ?? localStorage.getItem(STORE)));
  } catch {
    replay([], 0);
  }
  addEventListener("hashchange", save);
}
