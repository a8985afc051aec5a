
// What the experimenter sees: the question for the password, and then everyone's records.

function showLock() {
  show("lock");
  element("refusal").hidden = true;
  element("password").focus();
}

function unlock(typed) {
  if (hash(typed) === STUDY.password) return showRecords();
  showLock();
  element("refusal").hidden = false;
}

function showRecords() {
  show("experimenter");
  const entries = listRecords();
  element("none").hidden = entries.length > 0;
  element("table").hidden = !entries.length;
  for (const entry of entries) {
    const { code, language, record } = entry;
    const answered = record ? `${record.answers.length} / ${TOTAL}` : text("damaged");
    const row = element("records").insertRow();
    for (const cell of [code, language ?? "", answered]) row.insertCell().append(cell);
    row.insertCell().append(...(language ? actions(entry) : [text("otherSeed", record)]));
  }
}

function actions(entry) {
  const { name, code, language, record } = entry;
  const done = record ? record.answers.length : "?";
  const erase = () => {
    if (!confirm(text("confirmDelete", { code, done }))) return;
    deleteRecord(name);
    showRecords();
  };
  const offered = {
    resume: done < TOTAL && language === STUDY.fixed.language && (() => begin(code)),
    download: done > 0 && (() => download(entry)),
    delete: erase,
  };
  return Object.entries(offered)
    .filter(([, action]) => action)
    .map(([kind, action]) => button(once(action), { className: kind, textContent: text(kind) }));
}
