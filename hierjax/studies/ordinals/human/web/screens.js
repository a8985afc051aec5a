
// The three screens: the welcome, the rest (before, between and after the trials), and a trial.

const element = (id) => document.getElementById(id);
let session = Session.afterReload();
let timer;

function text(name) {
  const values = { total: TOTAL, done: session?.done, code: session?.record.code };
  return STUDY.texts[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);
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
  element("sentence").textContent = "";
  element("row").replaceChildren();
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== screen;
  element("warning").hidden = session?.done ? session.isStored : storageWorks();
}

function showWelcome() {
  show("welcome");
  const codes = savedCodes();
  const choice = (code) => button(() => enter(code), { textContent: code });
  element("codes").replaceChildren(...codes.map(choice));
  Object.assign(element("saved"), { hidden: !codes.length, open: false });
  element("problem").textContent = element("code").value = "";
  element("code").focus();
}

function enter(typed) {
  const code = typed.toUpperCase();
  const isValid = new RegExp(`^${STUDY.code}$`).test(typed);
  if (!isValid || stored(code) === false) {
    element("problem").textContent = text(isValid ? "damaged" : "codeRule");
    return;
  }
  session = Session.open(code);
  showRest();
}

function showRest(movedElsewhere = false) {
  show("rest");
  const isFinished = session.done === TOTAL;
  element("who").textContent = text("participant");
  element("status").textContent = session.done ? text(isFinished ? "finished" : "progress") : "";
  element("go").textContent = text(session.done ? "resume" : "start");
  element("go").hidden = element("instructions").hidden = isFinished;
  element("download").hidden = !session.done;
  element("elsewhere").hidden = !movedElsewhere;
}

function showGap() {
  if (session.done === TOTAL) return showRest();
  show("trial");
  element("count").textContent = `${session.done + 1} / ${TOTAL}`;
  timer = setTimeout(showTrial, STUDY.gap);
}

function showTrial() {
  if (session.refresh()) return showRest(true);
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
  if (session.refresh()) return showRest(true);
  session.answer(position, milliseconds);
  if (session.done === TOTAL) download();
  showGap();
}

function download() {
  session.refresh();
  const part = session.done < TOTAL ? `-${session.done}-of-${TOTAL}` : "";
  const link = document.createElement("a");
  link.download = `experiment${STUDY.fixed.experiment}-${session.record.code}${part}.csv`;
  link.href = URL.createObjectURL(new Blob([session.csv()], { type: "text/csv" }));
  link.click();
  session.exported = session.done;
}

function resume() {
  session.refresh();
  showGap();
}

function leave() {
  if (session.isAtRisk) download();
  session.remember(null);
  session = null;
  showWelcome();
}

for (const node of document.querySelectorAll("[data-text]")) {
  node.textContent = text(node.dataset.text);
}
element("form").onsubmit = (event) => {
  event.preventDefault();
  enter(element("code").value.trim());
};
element("go").onclick = once(resume);
element("pause").onclick = once(() => showRest());
element("download").onclick = once(download);
element("leave").onclick = once(leave);
// Time spent in another tab is no response time.
document.addEventListener("visibilitychange", () => {
  if (document.hidden && !element("trial").hidden) showRest();
});
addEventListener("storage", () => {
  if (session?.refresh()) showRest(true);
});
addEventListener("beforeunload", (event) => {
  if (session?.isAtRisk) event.preventDefault();
});

if (session) showRest();
else showWelcome();
