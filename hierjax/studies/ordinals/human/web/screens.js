
// What a participant sees: the welcome, the rest (before, between and after the trials), and a
// trial. None of them leads to another person's record.

const element = (id) => document.getElementById(id);
let session = null;
let timer;

function text(name, values = { done: session?.done, code: session?.record.code }) {
  return STUDY.texts[name].replace(/\{(\w+)\}/g, (_, key) => ({ total: TOTAL, ...values })[key]);
}

function button(onclick, properties) {
  return Object.assign(document.createElement("button"), { onclick, ...properties });
}

// The second click of a double click would land on whatever the first one brought up.
function once(action) {
  return (event) => {
    if (event.detail < 2) action(event);
  };
}

function show(screen) {
  clearTimeout(timer);
  for (const id of ["sentence", "row", "records", "who"]) element(id).replaceChildren();
  for (const input of document.querySelectorAll("input")) input.value = "";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== screen;
  element("warning").hidden = everythingIsSaved();
}

function showWelcome(problem) {
  session = null;
  show("welcome");
  element("problem").textContent = problem ? text(problem) : "";
  element("code").focus();
}

function enter(typed) {
  const code = typed.toUpperCase();
  const isValid = new RegExp(`^${STUDY.code}$`).test(typed);
  const earlier = listRecords().filter((entry) => entry.code === code);
  if (!isValid || earlier.some(({ record }) => !record || record.answers.length)) {
    element("problem").textContent = text(isValid ? "taken" : "codeRule");
  } else {
    begin(code);
  }
}

function begin(code) {
  session = new Session(code);
  showRest();
}

function showRest() {
  show("rest");
  const isFinished = session.done === TOTAL;
  element("who").textContent = text("participant");
  element("status").textContent = session.done ? text(isFinished ? "finished" : "progress") : "";
  element("go").textContent = text(session.done ? "resume" : "start");
  element("go").hidden = element("instructions").hidden = isFinished;
}

function showGap() {
  if (session.done === TOTAL) return showRest();
  show("trial");
  element("count").textContent = `${session.done + 1} / ${TOTAL}`;
  timer = setTimeout(showTrial, STUDY.gap);
}

function showTrial() {
  if (session.hasMovedToAnotherTab) return showWelcome("elsewhere");
  const { sentence, picture } = session.nextItem();
  const items = picture.split(" ").map((name, index) => {
    const properties = { className: name.replace("-", " "), ariaLabel: String(index + 1) };
    return button(once((event) => respond(index + 1, event.timeStamp - start)), properties);
  });
  element("sentence").textContent = sentence;
  element("row").replaceChildren(...items);
  const start = performance.now();
}

function respond(position, milliseconds) {
  if (milliseconds < 0) return; // The click was made before this trial appeared.
  if (session.hasMovedToAnotherTab) return showWelcome("elsewhere");
  session.answer(position, milliseconds);
  if (session.done === TOTAL) download(session);
  showGap();
}

function leave() {
  if (isAtRisk(session.name)) download(session);
  showWelcome();
}
